package decide

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"nova-crossfill/internal/core/candidates"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy"
)

const (
	hostsShown  = 5
	missesShown = 10
)

// explainChoice says how the first server's host was chosen. It must follow that server's weighing.
func (r *run) explainChoice(ranked []model.Weighed, won model.Weighed) (top []model.Ranked, decidedBy string) {
	best := r.best(ranked, max(hostsShown, r.SubsetSize), nil)
	outweighed := notAbove(ranked, won.Weight) < len(ranked)
	best = slices.Insert(slices.DeleteFunc(best, func(w model.Weighed) bool { return w.Host == won.Host }), 0, won)
	for _, entry := range best[:min(len(best), hostsShown)] {
		top = append(top, model.Ranked{Host: entry.Host.Label(), Weight: entry.Weight, Shares: r.scale.Shares(entry.Host)})
	}

	switch named := r.Request.Hint(policy.Hint); {
	case len(r.pool) == 1:
		return top, "being the only host left"
	case r.steer != nil && named != "" && !r.Request.Move:
		return top, "the batch policy " + strings.ToLower(strings.TrimSpace(named))
	case r.steer != nil && (outweighed || len(top) == 1):
		return top, "the plan for the whole batch"
	case r.stoodBack:
		return top, "being the best host where no other claim was under way"
	case outweighed:
		return top, "a draw among the best (host_subset_size)"
	case won.Weight == top[1].Weight:
		return top, "a tie"
	}
	lead := func(weigher string) float64 { return top[0].Shares[weigher] - top[1].Shares[weigher] }
	names := slices.Sorted(maps.Keys(top[0].Shares))
	return top, "the " + slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(lead(a), lead(b)) }) + " weigher"
}

// nearestMisses ranks the rejected hosts by how much of the request they lack room for.
func (r *run) nearestMisses() []model.Miss {
	distance := func(d drop) float64 {
		if d.reason == otherCell || d.reason == model.NotRequested || d.reason == ignored {
			return math.Inf(1)
		}
		var sum float64
		for class, short := range r.Finder.Shortfall(d.host, r.Pools).All() {
			sum += float64(short) / float64(max(1, r.Request.Demand.Of(class)))
		}
		return sum
	}
	drops := r.drops
	for i := range drops {
		drops[i].distance = distance(drops[i])
	}
	slices.SortStableFunc(drops, func(a, b drop) int { return cmp.Compare(a.distance, b.distance) })

	var misses []model.Miss
	shown := map[model.Reason]bool{}
	for _, d := range drops {
		if !shown[d.reason] || len(misses)+len(r.rejected)-len(shown) < missesShown {
			shown[d.reason] = true
			misses = append(misses, model.Miss{
				Host: d.host.Label(), UUID: d.host.UUID, Reason: d.reason, Short: r.Finder.Shortfall(d.host, r.Pools).Named(), Detail: r.detail(d),
				Unsure: d.reason == candidates.Unknown || d.reason == NotOffered,
			})
		}
	}
	return misses
}

func (r *run) detail(d drop) string {
	if d.by != "" {
		return d.by
	}
	group := r.Request.Query.Unsuffixed()
	if group.RejectsAggregates(d.host.MemberOf) == d.reason {
		for _, anyOf := range group.MemberOf {
			if !slices.ContainsFunc(anyOf, d.host.MemberOf.Has) {
				return "needs aggregate " + r.aggregateNames(anyOf, " or ")
			}
		}
		inside := slices.DeleteFunc(slices.Clone(group.NotMemberOf), func(uuid string) bool { return !d.host.MemberOf.Has(uuid) })
		return "is in aggregate " + r.aggregateNames(inside, " and ")
	}
	for _, check := range r.allChecks {
		if d.host.Aside == "" && check.Test(d.host, nil) == d.reason {
			return check.Name
		}
	}
	return ""
}

// aggregateNames gives the UUID of an aggregate that has no host.
func (r *run) aggregateNames(uuids []string, separator string) string {
	names := slices.Clone(uuids)
	for _, h := range r.Hosts {
		for _, a := range h.Aggregates.All() {
			if i := slices.Index(uuids, a.UUID); i >= 0 {
				names[i] = a.Name
			}
		}
	}
	return strings.Join(names, separator)
}
