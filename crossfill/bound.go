package crossfill

import (
	"cmp"
	"slices"
)

// volumeBound is a count of hosts that any n of the VMs need: in each
// dimension, the n smallest VMs poured into the roomiest hosts.
func (p *problem) volumeBound(n int) int {
	bound := p.inUse
	if n > 0 {
		bound = max(bound, 1)
	}
	kinds := slices.Clone(p.kinds)
	for d := range p.dims {
		slices.SortFunc(kinds, func(a, b kind) int { return cmp.Compare(a.size[d], b.size[d]) })
		var need int64
		left := n
		for _, k := range kinds {
			take := min(left, len(k.vms))
			need += int64(take) * k.size[d]
			left -= take
		}
		var rooms []int64
		for _, b := range p.bins {
			if b.inUse {
				need -= b.room[d]
			} else {
				rooms = append(rooms, b.room[d])
			}
		}
		slices.Sort(rooms)
		opened := 0
		for ; need > 0 && opened < len(rooms); opened++ {
			need -= rooms[len(rooms)-1-opened]
		}
		bound = max(bound, p.inUse+opened)
	}
	return bound
}
