package weigher

import (
	"cmp"
	"slices"

	"nova-crossfill/internal/core/model"
)

// Extremes follows Weigh. A weigher's values are scaled by the least and the greatest of them, so the weights
// hold only if a host at each of those ends stays. For each end with no host that is sure to, it returns the n nearest.
func (s *Scale) Extremes(hosts []model.Weighed, n int, sure func(*model.Host) bool) (nearest []model.Weighed) {
	for _, sp := range s.active {
		t := &s.terms[sp.term]
		if t.scaling == asIs {
			continue
		}
		values := make([]float64, len(hosts))
		t.values(hosts, values)
		held := func(end float64) bool {
			for i, value := range values {
				if value == end && sure(hosts[i].Host) {
					return true
				}
			}
			return false
		}
		low, high := sp.floored || held(sp.low), held(sp.high)
		if low && high {
			continue
		}
		order := make([]int, len(hosts))
		for i := range order {
			order[i] = i
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
		for rank, i := range order {
			if !low && rank < n || !high && rank >= len(order)-n {
				nearest = append(nearest, hosts[i])
			}
		}
	}
	return nearest
}
