package model

import (
	"slices"
	"strings"
	"unique"
)

// Traits is a set of Placement traits. Equal sets are == and share their
// memory, since a fleet has thousands of hosts and a handful of sets.
type Traits struct{ joined unique.Handle[string] }

// TraitsOf returns the set of the given names.
func TraitsOf(names ...string) Traits {
	if len(names) == 0 {
		return Traits{}
	}
	return Traits{unique.Make("," + strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ",") + ",")}
}

// Has reports whether the set holds the trait.
func (t Traits) Has(name string) bool {
	return t != Traits{} && strings.Contains(t.joined.Value(), ","+name+",")
}
