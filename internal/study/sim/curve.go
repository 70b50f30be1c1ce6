package sim

import "slices"

// Curve is a count of hosts over time.
type Curve struct {
	// Peak is the highest count, and Mean its average over the whole history.
	Peak int
	Mean float64
	// MeanToLastArrival suits a trace that was cut out of a longer one, and so only drains at its end.
	MeanToLastArrival float64
	// counts has the count after each instant.
	counts []int
}

func (s *Scenario) curve(counts []int) Curve {
	peak := slices.Max(counts)
	c := Curve{Peak: peak, Mean: float64(peak), MeanToLastArrival: float64(peak), counts: counts}
	if !s.Timed() {
		return c
	}
	start, area := s.instants[0].at, 0.0
	for i, now := range s.instants {
		if i > 0 && now.hasArrivals() {
			c.MeanToLastArrival = area / (now.at - start)
		}
		until := s.end
		if i+1 < len(s.instants) {
			until = s.instants[i+1].at
		}
		area += float64(counts[i]) * (until - now.at)
	}
	c.Mean = area / (s.end - start)
	return c
}

// sample is a count that holds until the next sample.
type sample struct {
	At        float64 `json:"at_s"`
	HostsUsed int     `json:"hosts_used"`
}

const stretches = 300

// samples thins a long curve to the peak and the last count of each stretch of time.
// Without the last, a brief peak would seem to hold through the quiet time after it.
func (s *Scenario) samples(counts []int) []sample {
	start := s.instants[0].at
	stretch := func(i int) int {
		if len(counts) <= stretches {
			return i
		}
		return int((s.instants[i].at - start) / (s.end - start) * stretches)
	}
	samples := []sample{{start, counts[0]}}
	peak := 0
	for i, count := range counts {
		if count > counts[peak] {
			peak = i
		}
		if i+1 == len(counts) || stretch(i+1) != stretch(i) {
			samples = append(samples, sample{s.instants[peak].at, counts[peak]}, sample{s.instants[i].at, count})
			peak = i + 1
		}
	}
	return slices.Compact(append(samples, sample{s.end, counts[len(counts)-1]}))
}

// timeUnit returns the seconds in a unit that suits the history's length, and its name.
func (s *Scenario) timeUnit() (seconds float64, name string) {
	switch span := s.end - s.instants[0].at; {
	case span > 7*86400:
		return 86400, "day"
	case span > 3*3600:
		return 3600, "hour"
	}
	return 1, "second"
}
