package crossfill

import (
	"cmp"
	"slices"
)

// packing lists, for each bin, the kind of each VM that goes there.
type packing [][]int

func (pk packing) placed() int {
	n := 0
	for _, kinds := range pk {
		n += len(kinds)
	}
	return n
}

func (p *problem) hostsUsed(pk packing) int {
	n := p.inUse
	for _, kinds := range pk[p.inUse:] {
		if len(kinds) > 0 {
			n++
		}
	}
	return n
}

// better returns the packing with more VMs, or else with fewer hosts, or else a.
func (p *problem) better(a, b packing) packing {
	if cmp.Or(a.placed()-b.placed(), p.hostsUsed(b)-p.hostsUsed(a)) >= 0 {
		return a
	}
	return b
}

// waiting returns the kind of each VM that the packing leaves out, smallest first.
func (p *problem) waiting(pk packing) []int {
	left := p.counts()
	for _, kinds := range pk {
		for _, k := range kinds {
			left[k]--
		}
	}
	var waiting []int
	for _, k := range p.smallestFirst() {
		for range left[k] {
			waiting = append(waiting, k)
		}
	}
	return waiting
}

// topUp gives each VM that has no host the first one with room for it.
func (p *problem) topUp(pk packing) packing {
	waiting := p.waiting(pk)
	for b := 0; b < len(p.bins) && len(waiting) > 0; b++ {
		free, refused := p.freeWith(b, pk[b]), -1
		waiting = slices.DeleteFunc(waiting, func(k int) bool {
			if k == refused || !p.bins[b].takes(p.kinds[k].size, free) {
				refused = k
				return false
			}
			subtract(free, p.kinds[k].size)
			pk[b] = append(pk[b], k)
			return true
		})
	}
	return pk
}

func (p *problem) result(pk packing, bound int) Result {
	r := Result{HostOf: slices.Repeat([]int{Unplaced}, p.vms), HostsUsed: p.hostsUsed(pk), LowerBound: bound}
	next := make([]int, len(p.kinds))
	for b, kinds := range pk {
		for _, k := range kinds {
			r.HostOf[p.kinds[k].vms[next[k]]] = p.bins[b].host
			next[k]++
		}
	}
	return r
}
