package decide

import (
	"cmp"
	"slices"
	"time"

	"nova-crossfill/internal/core/model"
)

// Spare keeps from boots as much room as the largest host has, among the hosts of each kind.
type Spare struct {
	DefaultZone string
	// DownAfter is how long a host may go without a heartbeat.
	DownAfter time.Duration
}

// kept returns the room by host UUID. It is on as few hosts as can be, so an empty host stays whole.
func (s *Spare) kept(cloud model.State, now time.Time) map[string]model.Resources {
	kindOf := cloud.Outlook.Needs.Kinds()
	peers := map[model.Kind][]*model.Host{}
	for _, h := range cloud.Hosts {
		if h.Service.Disabled || !h.Up(now, s.DownAfter) || h.Facts.HypervisorType == "ironic" {
			continue
		}
		kind := kindOf(h)
		kind.Zone = cmp.Or(kind.Zone, s.DefaultZone)
		peers[kind] = append(peers[kind], h)
	}
	kept := map[string]model.Resources{}
	for _, hosts := range peers {
		// A host that is alone has no other to stand in for.
		if len(hosts) > 1 {
			keepAmong(hosts, kept)
		}
	}
	return kept
}

func keepAmong(hosts []*model.Host, kept map[string]model.Resources) {
	var largest model.Resources
	for _, h := range hosts {
		for class, capacity := range h.Capacity.All() {
			if capacity > largest.Of(class) {
				largest = largest.With(class, capacity)
			}
		}
	}
	roominess := func(h *model.Host) float64 {
		least := 1.0
		for class, capacity := range largest.All() {
			least = min(least, float64(h.Free(class))/float64(capacity))
		}
		return least
	}
	slices.SortStableFunc(hosts, func(a, b *model.Host) int { return cmp.Compare(roominess(a), roominess(b)) })
	wanted := largest
	for _, h := range slices.Backward(hosts) {
		if wanted.IsZero() {
			return
		}
		for class, amount := range wanted.All() {
			kept[h.UUID] = kept[h.UUID].With(class, min(amount, h.Free(class)))
		}
		wanted = wanted.Minus(kept[h.UUID])
	}
}

// takesKept reports whether one more server would take some of the room that is kept on the host.
func (r *run) takesKept(h *model.Host) bool {
	for class, amount := range r.kept[h.UUID].All() {
		if asked := r.Request.Demand.Of(class); asked > 0 && h.Free(class)-asked < amount {
			return true
		}
	}
	return false
}
