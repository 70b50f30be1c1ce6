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
