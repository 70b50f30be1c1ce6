package weigher

import (
	"strings"

	"nova-crossfill/internal/core/model"
)

// Shares returns each weigher's part in the weight that the last Weigh gave
// the host, by the name in its multiplier. Those that added nothing to any host are left out.
func (s *Scale) Shares(h *model.Host) map[string]float64 {
	shares := make(map[string]float64, len(s.active))
	multipliers := s.multipliers(h.Aggregates)
	for _, sp := range s.active {
		t := &s.terms[sp.term]
		var value [1]float64
		t.values([]model.Weighed{{Host: h}}, value[:])
		shares[strings.TrimSuffix(t.key, "_weight_multiplier")] += multipliers[sp.term] * sp.normalise(value[0])
	}
	return shares
}
