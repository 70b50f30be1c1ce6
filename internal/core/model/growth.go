package model

import (
	"slices"
	"time"
)

// An affinity group wants no host but its own, which keeps room for this many more members, for this long after the last.
const (
	GrowthMembers = 4
	GrowthPeriod  = 24 * time.Hour
)

// Growth is the room that a host keeps for one group.
type Growth struct {
	Group string
	Size
}

// GrowthOf takes a host's servers. groupOf gives the group of one that joined an affinity group within the GrowthPeriod, and else "".
func GrowthOf(servers []*Server, groupOf func(*Server) string) (all []Growth) {
	for _, s := range servers {
		group := groupOf(s)
		if group == "" {
			continue
		}
		i := slices.IndexFunc(all, func(g Growth) bool { return g.Group == group })
		if i < 0 {
			i, all = len(all), append(all, Growth{Group: group})
		}
		all[i].Size = Size{max(all[i].VCPUs, GrowthMembers*s.Flavor.VCPUs), max(all[i].MemoryMB, GrowthMembers*s.Flavor.MemoryMB)}
	}
	return all
}

// Kept is how much of a class the host keeps from a server of this group, which may be nil.
func (h *Host) Kept(class Class, from *Group) (kept int64) {
	for _, g := range h.Growth {
		switch {
		case from != nil && from.UUID == g.Group:
		case class == VCPU:
			kept += g.VCPUs
		case class == MemoryMB:
			kept += g.MemoryMB
		}
	}
	return kept
}
