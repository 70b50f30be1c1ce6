package moves

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
)

// sortOut parts the guests that some open host would take if it were empty from those that can go nowhere, whatever the room.
func (b *board) sortOut(guests []*guest) (movable []*guest, stuck []Stuck) {
	known := map[likeness]Hindrance{}
	zoneIsOpen := model.Memo(func(zone int) bool {
		for host, setting := range b.settings {
			if setting.zone == zone && b.open(host) {
				return true
			}
		}
		return false
	})
	for _, g := range guests {
		key := b.likeness(g)
		reason := cmp.Or(b.held(g), known[key])
		switch {
		case reason.Holds():
		case g.zone != anyZone && !zoneIsOpen(g.zone):
			reason = Hindrance{Cause: AloneInZone}
		default:
			// The answer holds for its like on other hosts only if its own host is none that they could take.
			if reason = b.unwelcome(g); b.out[g.host] {
				known[key] = reason
			}
		}
		if !reason.Holds() {
			movable = append(movable, g)
		} else {
			stuck = append(stuck, Stuck{g.Guest, g.server.UUID, b.Hosts[g.host].Name, reason})
		}
	}
	return movable, stuck
}

// held says why the guest stays, whatever the other hosts are like.
func (b *board) held(g *guest) Hindrance {
	switch migrates := b.goal != evacuating; {
	case migrates && g.Marked && !b.Overrule:
		return Hindrance{Cause: MarkedByOwner}
	case migrates && g.Fixed.Holds():
		return g.Fixed
	case !migrates && g.Unevacuable.Holds():
		return g.Unevacuable
	case g.Refused.Holds():
		return g.Refused
	case migrates && g.Stopped && !b.Cold:
		return Hindrance{Cause: Stopped}
	case migrates && !b.Up(b.Hosts[g.host]):
		return Hindrance{Cause: HostDown}
	case g.Group != nil && g.Group.Policy == model.Affinity && len(g.occupied) == 1:
		return Hindrance{Cause: HardAffinity}
	}
	return Hindrance{}
}

// unwelcome says why no open host would take the guest even when empty, if none would.
func (b *board) unwelcome(g *guest) Hindrance {
	var counts map[model.Reason]int
	for n := range b.Hosts {
		host := (g.welcome + n) % len(b.Hosts)
		if host == g.host || !b.open(host) {
			continue
		}
		reason := b.rejects(g, host, b.bare(host))
		if reason == "" {
			g.welcome = host
			return Hindrance{}
		}
		if counts == nil {
			counts = map[model.Reason]int{}
		}
		counts[reason]++
	}
	if counts == nil {
		return Hindrance{Cause: NoOtherHost}
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	return Hindrance{Unwelcome, strings.Join(parts, ", ")}
}

func (b *board) stuckFor(cause Cause, guests []*guest) (stuck []Stuck) {
	for _, g := range guests {
		stuck = append(stuck, Stuck{g.Guest, g.server.UUID, b.Hosts[g.host].Name, Hindrance{Cause: cause}})
	}
	return stuck
}
