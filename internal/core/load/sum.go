package load

// Sum is the series of some servers, added step by step. The zero value has none.
type Sum struct {
	steps [Steps]int32
}

// Add takes a sign of +1, or of -1 for a series that was added before.
func (t *Sum) Add(s *Series, sign int32) {
	before := Steps - len(s.steps)
	for i := range t.steps[:before] {
		t.steps[i] += sign * s.fill
	}
	steps := t.steps[before:]
	for i, amount := range s.steps {
		if amount == gap {
			steps[i] += sign * s.fill
		} else {
			steps[i] += sign * int32(amount)
		}
	}
}

// Peak returns the highest step, and the latest one that is as high.
func (t *Sum) Peak() (vcpus float64, step int) {
	var peak int32
	for i, amount := range &t.steps {
		if amount >= peak {
			peak = amount
			step = i
		}
	}
	return inVCPUs(peak), step
}
