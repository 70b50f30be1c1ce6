package replay

import (
	"slices"
	"sort"
)

// load is the cores in use on a host over time, as a segment tree whose leaves
// are the changes at each instant.
type load struct {
	instants []float64
	nodes    []change // the root is 1, and the leaves fill the second half
}

// change sums a run of leaves. rise is the largest sum of a prefix of them.
type change struct{ total, rise int }

// newLoad takes every instant at which a copy may start or end.
func newLoad(instants []float64) *load {
	slices.Sort(instants)
	l := &load{instants: slices.Compact(instants)}
	leaves := 1
	for leaves < len(l.instants) {
		leaves *= 2
	}
	l.nodes = make([]change, 2*leaves)
	return l
}

func (l *load) peak() int { return l.nodes[1].rise }

func (l *load) add(start, end float64, cores int) {
	l.step(start, cores)
	l.step(end, -cores)
}

func (l *load) step(instant float64, cores int) {
	i := len(l.nodes)/2 + sort.SearchFloat64s(l.instants, instant)
	total := l.nodes[i].total + cores
	l.nodes[i] = change{total, total}
	for i /= 2; i > 0; i /= 2 {
		left, right := l.nodes[2*i], l.nodes[2*i+1]
		l.nodes[i] = change{left.total + right.total, max(left.rise, left.total+right.rise)}
	}
}
