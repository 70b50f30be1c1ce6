package decide

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy"
)

const hostsShown = 5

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
