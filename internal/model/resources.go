// Package model holds the plain values that every other package speaks in.
// It does no I/O. A value that has been handed on is never changed again:
// methods that add or take something return a copy.
package model

import (
	"iter"
	"slices"
	"sync"
)

// Class is a resource class, and its index in a Resources vector.
type Class int

// The classes that nearly every request has. ClassNamed numbers the others.
const (
	VCPU Class = iota
	MemoryMB
	DiskGB
	// Bandwidth is a flavor's network limit in Mbit/s. Placement knows nothing of it.
	Bandwidth
)

var classes = struct {
	sync.Mutex
	names []string
}{names: []string{"VCPU", "MEMORY_MB", "DISK_GB", "BANDWIDTH_MBPS"}}

// ClassNamed returns the class of that name, numbering it if it is new. The
// number is never given back, so a name from a tenant goes to KnownClass.
func ClassNamed(name string) Class {
	classes.Lock()
	defer classes.Unlock()
	if i := slices.Index(classes.names, name); i >= 0 {
		return Class(i)
	}
	classes.names = append(classes.names, name)
	return Class(len(classes.names) - 1)
}

// KnownClass returns the class of that name if a host or a flavor has had it.
func KnownClass(name string) (Class, bool) {
	classes.Lock()
	defer classes.Unlock()
	i := slices.Index(classes.names, name)
	return Class(i), i >= 0
}

func (c Class) String() string {
	classes.Lock()
	defer classes.Unlock()
	return classes.names[c]
}

// Resources is an amount for each Class. Amounts past its end are zero.
type Resources []int64

// ResourcesNamed builds a vector from Placement's class names.
func ResourcesNamed(amounts map[string]int64) Resources {
	var r Resources
	for name, amount := range amounts {
		r = r.With(ClassNamed(name), amount)
	}
	return r
}

// Named is the inverse of ResourcesNamed, without the zero amounts.
func (r Resources) Named() map[string]int64 {
	amounts := map[string]int64{}
	for c, amount := range r.All() {
		amounts[c.String()] = amount
	}
	return amounts
}

// Of returns the amount of one class.
func (r Resources) Of(c Class) int64 {
	if uint(c) < uint(len(r)) {
		return r[c]
	}
	return 0
}

// All yields the amounts that are not zero.
func (r Resources) All() iter.Seq2[Class, int64] {
	return func(yield func(Class, int64) bool) {
		for c, amount := range r {
			if amount != 0 && !yield(Class(c), amount) {
				return
			}
		}
	}
}

// IsZero reports whether every amount is zero.
func (r Resources) IsZero() bool {
	for _, amount := range r {
		if amount != 0 {
			return false
		}
	}
	return true
}

// With returns r with one amount replaced.
func (r Resources) With(c Class, amount int64) Resources {
	out := r.widened(int(c) + 1)
	out[c] = amount
	return out
}

// Plus returns r + other.
func (r Resources) Plus(other Resources) Resources {
	out := r.widened(len(other))
	for c, amount := range other {
		out[c] += amount
	}
	return out
}

// Minus returns r - other.
func (r Resources) Minus(other Resources) Resources {
	out := r.widened(len(other))
	for c, amount := range other {
		out[c] -= amount
	}
	return out
}

func (r Resources) widened(length int) Resources {
	out := make(Resources, max(len(r), length))
	copy(out, r)
	return out
}

// Stock is what a resource provider has and what is taken of it.
type Stock struct {
	// Capacity is (total - reserved) * allocation ratio.
	Capacity Resources
	Used     Resources
	// MaxUnit is the most that one server may take. Zero means no known limit.
	MaxUnit Resources
}

// Lacks returns the first class in which the stock cannot serve the amounts.
func (s *Stock) Lacks(amounts Resources) (Class, bool) {
	capacity, used, maxUnit := s.Capacity, s.Used, s.MaxUnit
	for i, amount := range amounts {
		c := Class(i)
		if amount == 0 {
			continue
		}
		if unit := maxUnit.Of(c); used.Of(c)+amount > capacity.Of(c) || unit > 0 && amount > unit {
			return c, true
		}
	}
	return 0, false
}
