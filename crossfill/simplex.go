package crossfill

import "slices"

const epsilon = 1e-7

// simplex is a linear program that is given its columns one at a time. A
// library solver would start afresh for each, and gonum's gives no dual prices.
//
// Products are converted to float64 before they are added, which stops Go from
// fusing the two roundings on some processors and so changing the answer.
type simplex struct {
	basis   []column
	inverse [][]float64 // of the basis
	level   []float64   // of each column of the basis
	dual    []float64   // the price of each row
}

type column struct {
	cost    float64
	entries []entry
}

type entry struct{ row, amount int }

// newSimplex starts from one unit column for each row, with those costs.
func newSimplex(costs, totals []float64) *simplex {
	s := &simplex{level: totals, dual: slices.Clone(costs)}
	for row, cost := range costs {
		s.basis = append(s.basis, column{cost, []entry{{row, 1}}})
		s.inverse = append(s.inverse, make([]float64, len(costs)))
		s.inverse[row][row] = 1
	}
	return s
}

// gain is what one unit of the column would save.
func (s *simplex) gain(c column) float64 {
	gain := -c.cost
	for _, e := range c.entries {
		gain += float64(s.dual[e.row] * float64(e.amount))
	}
	return gain
}

// enter brings the column into the basis, and returns the steps that it took.
func (s *simplex) enter(c column) int64 {
	rows := len(s.basis)
	direction, out := make([]float64, rows), -1
	for i, row := range s.inverse {
		for _, e := range c.entries {
			direction[i] += float64(row[e.row] * float64(e.amount))
		}
		if direction[i] > epsilon && (out < 0 || s.level[i]*direction[out] < s.level[out]*direction[i]) {
			out = i
		}
	}
	steps := int64(rows * len(c.entries))
	if out < 0 {
		return steps
	}
	pivot := s.inverse[out]
	for j := range pivot {
		pivot[j] /= direction[out]
	}
	s.level[out] /= direction[out]
	for i, factor := range direction {
		if i != out && factor != 0 {
			addScaled(s.inverse[i], pivot, -factor)
			s.level[i] = max(0, s.level[i]-float64(factor*s.level[out]))
			steps += int64(rows / 8)
		}
	}
	addScaled(s.dual, pivot, -s.gain(c))
	s.basis[out] = c
	return steps
}

func addScaled(to, v []float64, factor float64) {
	for j, x := range v {
		to[j] += float64(factor * x)
	}
}
