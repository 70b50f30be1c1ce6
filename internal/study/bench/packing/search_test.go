package main

import (
	"math"
	"testing"
)

func TestWhenAFamilyLoses(t *testing.T) {
	for _, c := range []struct {
		cases []excess
		loses bool
	}{
		{[]excess{{refused: 1}, {refused: -2}}, false},
		{[]excess{{refused: 2, mean: -50}, {refused: -1}}, true},
		{[]excess{{refused: -1, mean: 50}, {}}, false},
		{[]excess{{peak: 1}, {}}, true},
		{[]excess{{}, {}}, false},
	} {
		var family []trial
		for _, over := range c.cases {
			family = append(family, trial{over: []excess{over}})
		}
		if got := standingOf(family, 0); got.loses() != c.loses {
			t.Errorf("%v gives %v", c.cases, got)
		}
	}
}

func TestACaseIsTheSameEachTime(t *testing.T) {
	for seed := range uint64(3) {
		first, err := try(seed)
		again, _ := try(seed)
		if err != nil || first.kind != again.kind || first.over[1] != again.over[1] || math.IsNaN(first.over[1].mean) {
			t.Errorf("seed %d: %v, then %v; %v", seed, first, again, err)
		}
	}
}
