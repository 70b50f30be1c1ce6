package sim

import "slices"

// Curve is a count of hosts over time.
type Curve struct {
	// Peak is the highest count, and Mean its average from the first arrival to the last.
	Peak int
	Mean float64
	// counts has the count after each instant up to the last arrival.
	counts []int
}

func (s *Scenario) curve(counts []int) Curve {
	c := Curve{Peak: slices.Max(counts), counts: counts}
	c.Mean = float64(c.Peak)
	if span := s.instants[len(counts)-1].at - s.instants[0].at; span > 0 {
		var area float64
		for i, count := range counts[:len(counts)-1] {
			area += float64(count) * (s.instants[i+1].at - s.instants[i].at)
		}
		c.Mean = area / span
	}
	return c
}

type sample struct {
	At        float64 `json:"at_s"`
	HostsUsed int     `json:"hosts_used"`
}

const maxSamples = 300

// samples thins a curve to the peak of each stretch of time.
func (s *Scenario) samples(counts []int) []sample {
	start := s.instants[0].at
	stretch := (s.instants[len(s.instants)-1].at - start) / maxSamples
	var samples []sample
	last := -1
	for i, count := range counts {
		now := sample{s.instants[i].at, count}
		if n := int((now.At - start) / stretch); n != last {
			samples, last = append(samples, now), n
		} else if end := &samples[len(samples)-1]; count > end.HostsUsed {
			*end = now
		}
	}
	return samples
}
