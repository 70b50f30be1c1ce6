package main

import "testing"

func TestWhenAFamilyLoses(t *testing.T) {
	type excess = [len(measures)]float64
	const boots, resizes, unmetCPU = 0, 2, 4
	for _, c := range []struct {
		cases  []excess
		losses int
	}{
		{[]excess{{boots: 1}, {boots: -2}}, 0},
		{[]excess{{boots: 2}, {boots: -1}}, 1},
		{[]excess{{resizes: 0.1}, {}}, 0},
		{[]excess{{boots: -5, resizes: 0.1}, {resizes: 0.12}}, 1},
		{[]excess{{unmetCPU: 0.6}, {}}, 0},
		{[]excess{{unmetCPU: 0.7, boots: 1}, {}}, 2},
		{[]excess{{}, {}}, 0},
	} {
		var family []trial
		for _, e := range c.cases {
			family = append(family, trial{excess: e})
		}
		if got := losses(family); len(got) != c.losses {
			t.Errorf("%v loses in %q", c.cases, got)
		}
	}
}

func TestACaseIsTheSameEachTime(t *testing.T) {
	for seed := range uint64(5) {
		first, err := try(seed)
		if again, _ := try(seed); err != nil || first != again {
			t.Errorf("seed %d: %v, then %v; %v", seed, first, again, err)
		}
	}
}
