package weigher

import (
	"math"
	"slices"
	"sync"

	"nova-crossfill/internal/model"
	"nova-crossfill/internal/python"
)

// scaling is how a weigher's values are normalised over the hosts of a round.
type scaling int

const (
	byRange  scaling = iota // the least is 0 and the greatest 1
	fromZero                // 0 and below are 0, and the greatest is 1
	asIs
)

// term is one weigher's part in a host's weight.
type term struct {
	value   func(*model.Host) float64
	scaling scaling
	// key is the aggregate metadata that overrides multiplier.
	key        string
	multiplier float64
	// penalty negates the multiplier, overridden or not.
	penalty bool
}

func (t *term) multiplierIn(m *model.Membership) float64 {
	multiplier, ok := model.Override(m, t.key, python.ParseFloat)
	// An infinite multiplier makes NaN weights, which cannot be sorted.
	if !ok || math.IsNaN(multiplier) || math.IsInf(multiplier, 0) {
		multiplier = t.multiplier
	}
	if t.penalty {
		return -multiplier
	}
	return multiplier
}

// Scale weighs hosts for one request, in one goroutine.
type Scale struct {
	terms       []term
	multipliers func(*model.Membership) []float64
	spans       []span
	// active has the spans of the terms that added to a weight in the last round.
	active []span
}

// span is the range of one term's values in a round.
type span struct {
	term      int
	low, high float64
}

func newScale(terms []term) *Scale {
	return &Scale{
		terms: terms,
		spans: make([]span, len(terms)),
		multipliers: model.Memo(func(m *model.Membership) []float64 {
			multipliers := make([]float64, len(terms))
			for i := range terms {
				multipliers[i] = terms[i].multiplierIn(m)
			}
			return multipliers
		}),
	}
}

var scratch = sync.Pool{New: func() any { return new([]float64) }}

// Weigh sets each host's Weight, relative to the others. As in nova, a lone host weighs 0.
func (s *Scale) Weigh(hosts []model.Weighed) {
	if len(hosts) == 1 {
		hosts[0].Weight, s.active = 0, nil
		return
	}
	buffer := scratch.Get().(*[]float64)
	defer scratch.Put(buffer)
	width := len(s.terms)
	*buffer = slices.Grow((*buffer)[:0], len(hosts)*width)
	values := (*buffer)[:len(hosts)*width]

	spans := s.measure(hosts, values)
	s.active = spans
	var aggregates *model.Membership
	multipliers := s.multipliers(nil)
	for i := range hosts {
		if m := hosts[i].Host.Aggregates; m != aggregates {
			aggregates, multipliers = m, s.multipliers(m)
		}
		row, weight := values[i*width:][:width], 0.0
		for _, sp := range spans {
			// The conversion stops Go from fusing the multiply and the add into
			// one rounding. nova rounds twice, and the last bit can split a tie.
			weight += float64(multipliers[sp.term] * ((row[sp.term] - sp.low) / (sp.high - sp.low)))
		}
		hosts[i].Weight = weight
	}
}

// measure fills in a row of values for each host, and returns the spans of
// the terms that add to any weight. It goes host by host, so that each is
// fetched from memory once.
func (s *Scale) measure(hosts []model.Weighed, values []float64) []span {
	terms := s.terms
	spans := s.spans[:len(terms)]
	for t := range spans {
		spans[t] = span{term: t, low: math.Inf(1), high: math.Inf(-1)}
	}
	for i := range hosts {
		h, row := hosts[i].Host, values[i*len(terms):][:len(terms)]
		for t := range terms {
			v := terms[t].value(h)
			if v < 0 && terms[t].scaling == fromZero {
				v = 0
			}
			row[t] = v
			if v < spans[t].low {
				spans[t].low = v
			}
			if v > spans[t].high {
				spans[t].high = v
			}
		}
	}
	active := spans[:0]
	for t, sp := range spans {
		switch {
		case terms[t].scaling == fromZero:
			sp.low = 0
		case terms[t].scaling == asIs && (sp.low != 0 || sp.high != 0):
			sp.low, sp.high = 0, 1
		}
		if sp.low < sp.high {
			active = append(active, sp)
		}
	}
	return active
}
