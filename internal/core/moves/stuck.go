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
	known := map[likeness]string{}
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
		case reason != "":
		case g.zone != anyZone && !zoneIsOpen(g.zone):
			reason = "its zone has no other host"
		default:
			// The answer holds for its like on other hosts only if its own host is none that they could take.
			if reason = b.unwelcome(g); b.out[g.host] {
				known[key] = reason
			}
		}
		if reason == "" {
			movable = append(movable, g)
		} else {
			stuck = append(stuck, Stuck{g.Guest, g.server.UUID, b.hosts[g.host].Name, reason})
		}
	}
	return movable, stuck
}

// held says why the guest stays, whatever the other hosts are like.
func (b *board) held(g *guest) string {
	switch migrates := b.goal != evacuating; {
	case migrates && g.Fixed != "":
		return g.Fixed
	case g.Refused != "":
		return g.Refused
	case migrates && g.Stopped && !b.Cold:
		return "it is stopped; --cold moves it by cold migration"
	case migrates && !b.Up(b.hosts[g.host]):
		return "its host is down, so only an evacuation can move it"
	case g.Group != nil && g.Group.Policy == model.Affinity && len(g.occupied) == 1:
		return "nova keeps a member of a hard affinity group on the group's host"
	}
	return ""
}

// unwelcome says why no open host would take the guest even when empty, or returns "".
func (b *board) unwelcome(g *guest) string {
	var counts map[model.Reason]int
	for n := range b.hosts {
		host := (g.welcome + n) % len(b.hosts)
		if host == g.host || !b.open(host) {
			continue
		}
		reason := b.rejects(g, host, b.bare(host))
		if reason == "" {
			g.welcome = host
			return ""
		}
		if counts == nil {
			counts = map[model.Reason]int{}
		}
		counts[reason]++
	}
	if counts == nil {
		return "there is no other enabled host"
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	return "no other host would take it even when empty: " + strings.Join(parts, ", ")
}

func (b *board) stuckFor(reason string, guests []*guest) (stuck []Stuck) {
	for _, g := range guests {
		stuck = append(stuck, Stuck{g.Guest, g.server.UUID, b.hosts[g.host].Name, reason})
	}
	return stuck
}
