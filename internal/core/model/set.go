package model

import (
	"slices"
	"strings"
	"unique"
)

// Set is a set of Placement's traits or aggregates. Equal sets are == and share
// their memory, since a fleet has thousands of providers and a handful of sets.
type Set struct{ joined unique.Handle[string] }

// SetOf returns the set of the given names.
func SetOf(names ...string) Set {
	if len(names) == 0 {
		return Set{}
	}
	return Set{unique.Make("," + strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ",") + ",")}
}

// Has reports whether the set holds the name.
func (s Set) Has(name string) bool {
	return s != Set{} && strings.Contains(s.joined.Value(), ","+name+",")
}

// Names returns the members, sorted.
func (s Set) Names() []string {
	if s == (Set{}) {
		return nil
	}
	return strings.Split(strings.Trim(s.joined.Value(), ","), ",")
}

// With returns the set with more members.
func (s Set) With(names ...string) Set {
	if len(names) == 0 {
		return s
	}
	return SetOf(append(s.Names(), names...)...)
}

func (s Set) union(other Set) Set {
	if s == (Set{}) || s == other {
		return other
	}
	return s.With(other.Names()...)
}

// Without returns the set with a member fewer.
func (s Set) Without(name string) Set {
	return SetOf(slices.DeleteFunc(s.Names(), func(member string) bool { return member == name })...)
}

// Meets reports whether the sets have a member in common.
func (s Set) Meets(other Set) bool { return slices.ContainsFunc(s.Names(), other.Has) }
