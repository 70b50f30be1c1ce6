package moves

import (
	"slices"
	"time"
)

const (
	// youth is how long a server counts as new. A host that a boot has just needed is likely to be needed again.
	youth = 24 * time.Hour
	// looseness is the multiple of the lower bound above which any host is worth freeing.
	looseness = 4.0 / 3
	// A host is worth fewMoves in any cloud, or fewShare of the servers that a host has on the mean.
	fewMoves, fewShare = 4, 0.4
)

func (b *board) young(g *guest) bool {
	return b.Now.Sub(g.server.Created) < youth && !g.server.Created.IsZero()
}

// notWorthFreeing marks the hosts that a rebalance with readings leaves in use. The last hosts above the lower bound
// cost many moves, and the next boots or the next peak open them again. Of those it frees only the ones with few servers.
func (b *board) notWorthFreeing() []bool {
	if !b.rests || !b.hasReadings() || len(b.guests) == 0 {
		return make([]bool, len(b.Hosts))
	}
	young := 0
	for _, g := range b.guests {
		young += count(b.young(g))
	}
	inUse := InUse(b.Hosts)
	growth := float64(young) / float64(len(b.guests))
	tight := float64(inUse) <= (looseness+growth)*float64(b.lowerBound())
	most := max(fewMoves, int(fewShare*float64(len(b.guests)/inUse)))
	return b.flags(b.where(func(host int) bool {
		return tight && len(b.on[host]) > most || slices.ContainsFunc(b.on[host], b.young)
	}))
}

func (b *board) hasReadings() bool { return len(b.Hosts) > 0 && b.Hosts[0].Use != nil }
