package weigher

import (
	"math"
	"slices"
	"strings"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// These terms keep a server off a host where packing would do harm. Each outweighs
// all that follow it, and cross-fill. A failed build, or another cell, outweighs them.
const (
	otherZoneCost = 10 * scarceCost
	scarceCost    = option.LastResort
	crampedCost   = scarceCost / 10
	// undoneCost is for each doubling of the time since a host was enabled.
	undoneCost = 2
)

// guards returns those of the terms that bear on the request.
func guards(f *fit, req *model.Request, cloud model.State, now time.Time) (terms []term) {
	add := func(name string, cost float64, values column) {
		if values != nil {
			terms = append(terms, term{key: name, fixed: true, multiplier: -cost, scaling: asIs, values: values})
		}
	}
	add("zone", otherZoneCost, inOtherZone(req))
	add("scarce", scarceCost, scarcity(cloud.Outlook.Scarce.UnneededBy(req)))
	add("room_to_grow", crampedCost, cramped(f, req))
	add("maintenance", undoneCost, undone(f, req, cloud.Hosts, now))
	return terms
}

// inOtherZone covers the default zone, which has no aggregate for nova's pre-filter to ask for.
func inOtherZone(req *model.Request) column {
	if req.Zone == "" {
		return nil
	}
	other := model.Memo(func(m *model.Membership) float64 {
		zones := m.Items("availability_zone")
		if len(zones) == 0 || slices.ContainsFunc(zones, func(zone string) bool { return strings.EqualFold(zone, req.Zone) }) {
			return 0
		}
		return 1
	})
	return each(func(h *model.Host) float64 { return other(h.Aggregates) })
}

func scarcity(unneeded model.Scarce) column {
	const mostRanks = otherZoneCost/scarceCost - 1
	if len(unneeded) == 0 {
		return nil
	}
	return each(func(h *model.Host) float64 { return float64(min(unneeded.Rarity(h), mostRanks)) })
}

// cramped is for the first members of a hard affinity group, whose host must take all that follow.
func cramped(f *fit, req *model.Request) column {
	if req.Group == nil || req.Group.Policy != model.Affinity || len(req.Group.Occupied) > 0 {
		return nil
	}
	return each(func(h *model.Host) float64 {
		limit, servers, halfFree := f.limitOf(h), math.Inf(1), true
		for class, amount := range f.demand.All() {
			if capacity := h.Capacity.Of(class); capacity > 0 {
				free := max(0, limit.Of(class)-h.Used.Of(class))
				servers, halfFree = min(servers, float64(free)/float64(amount)), halfFree && 2*free >= capacity
			}
		}
		if halfFree && servers >= float64((1+model.GrowthMembers)*int64(len(req.Instances))) {
			return 0
		}
		return 0.01 + 1/(2+servers)
	})
}

// undone sends a server that leaves a disabled host to the one that was enabled last. In a round of maintenance that one is done, and empty.
func undone(f *fit, req *model.Request, hosts []*model.Host, now time.Time) column {
	const longAgo = 7 * 24 * time.Hour
	isEmptied := func(h *model.Host) bool { return h.Service.Disabled && slices.Contains(req.IgnoreHosts, h.Name) }
	if len(req.IgnoreHosts) == 0 || !slices.ContainsFunc(hosts, isEmptied) {
		return nil
	}
	return each(func(h *model.Host) float64 {
		since := longAgo
		if f.overshoot(h, f.limitOf(h)) == 0 {
			since = min(since, max(0, now.Sub(h.EnabledAt)))
		}
		return math.Log2(1 + since.Seconds())
	})
}
