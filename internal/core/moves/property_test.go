package moves

import (
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the cases, unless flags say otherwise.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

func anyHost(int) bool { return true }

func TestRedundancyAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSketch(t, 5, 18)
		c := s.cloud()
		hosts, zones := c.Redundancy()
		check := func(loss Loss, lost []int) {
			if got, want := len(loss.Unplaced)+len(loss.Stuck), s.leastLeft(lost, anyHost); got != want || len(loss.Unplaced) > 0 && !loss.Proved {
				t.Fatalf("losing %s leaves %d, not %d: %+v", loss.Name, want, got, loss)
			}
			if want := s.shortOfRoom(lost, anyHost); len(loss.Unplaced) != want {
				t.Fatalf("losing %s leaves %d for want of room: %+v", loss.Name, want, loss)
			}
		}
		for i, loss := range hosts {
			check(loss, []int{i})
			listed, after := c.Lose([]string{loss.Name})[0], s.clone()
			if after.make(t, listed.Evacuations, false); len(after.on(i)) != len(loss.Unplaced)+len(loss.Stuck) {
				t.Fatalf("the evacuations leave %v on %s", after.on(i), loss.Name)
			}
		}
		for _, loss := range zones {
			var lost []int
			for i, h := range s.hosts {
				if h.zone == loss.Name {
					lost = append(lost, i)
				}
			}
			if loss.Servers <= 8 {
				check(loss, lost)
			}
		}
	})
}

func TestADrainLeavesOnlyTheServersThatItNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSketch(t, 8, 30)
		names := rapid.SliceOfN(rapid.SampledFrom(s.hostNames()), 1, 2).Draw(t, "drained")
		plan := s.cloud().Drain(names, rapid.SliceOfN(rapid.SampledFrom(s.hostNames()), 0, 2).Draw(t, "avoided"))
		s.make(t, plan.Moves, true)
		if slices.ContainsFunc(plan.Moves, func(m Move) bool { return slices.Contains(names, m.To) }) {
			t.Fatalf("a server goes to a host that is drained: %+v", plan.Moves)
		}
		for i, v := range s.vms {
			named := slices.ContainsFunc(plan.Stuck, func(stuck Stuck) bool { return stuck.Name == vmName(i) })
			if named != slices.Contains(names, hostName(v.host)) {
				t.Fatalf("%s ends on %s, and the stuck ones are %+v", vmName(i), hostName(v.host), plan.Stuck)
			}
		}
	})
}

func TestConsolidatingKeepsItsLimitsAndItsSpare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := drawSketch(t, 6, 14)
		limits := Limits{Moves: rapid.SampledFrom([]int{math.MaxInt, math.MaxInt, 0, 2}).Draw(t, "moves"), Spare: rapid.IntRange(0, 2).Draw(t, "spare")}
		plan, after := before.cloud().Consolidate(limits), before.clone()
		after.make(t, plan.Moves, true)
		if len(plan.Moves) > limits.Moves || after.inUse() != before.inUse()-len(plan.Emptied) || after.inUse() != InUse(plan.After) ||
			plan.LowerBound > after.inUse() || len(plan.Moves) > 0 && len(plan.Emptied) == 0 {
			t.Fatalf("%d hosts in use became %d by %+v", before.inUse(), after.inUse(), plan)
		}
		inUseIn := func(s sketch) func(int) bool {
			was := s.clone()
			return func(host int) bool { return len(was.on(host)) > 0 }
		}
		left := slices.DeleteFunc([]int{0, 1, 2, 3, 4, 5}, func(host int) bool { return !inUseIn(after)(host) })
		for _, lost := range combinations(left, min(limits.Spare, len(left)), math.MaxInt) {
			if was, is := before.shortOfRoom(lost, inUseIn(before)), after.shortOfRoom(lost, inUseIn(after)); is > was {
				t.Fatalf("losing %v left %d, and now leaves %d", lost, was, is)
			}
		}
	})
}

func TestARoundEmptiesEachHostOnceOrSkipsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, size := drawSketch(t, 8, 25), rapid.IntRange(0, 3).Draw(t, "wave size")
		round := s.cloud().Maintain(s.hostNames(), Waves{Size: size})
		seen := slices.Clone(round.Skipped)
		for _, wave := range round.Waves {
			for _, name := range wave.Emptied {
				s.hosts[number(name)].disabled = true
			}
			s.make(t, wave.Moves, true)
			for _, name := range wave.Emptied {
				if s.hosts[number(name)].disabled = false; len(s.on(number(name))) > 0 || size > 0 && len(wave.Emptied) > size {
					t.Fatalf("the wave %v leaves %v on %s", wave.Emptied, s.on(number(name)), name)
				}
			}
			seen = append(seen, wave.Emptied...)
		}
		if slices.Sort(seen); !slices.Equal(seen, s.hostNames()) || !slices.Equal(round.Skipped, hostsOf(round.Stuck)) {
			t.Fatalf("the round has %v, and skips %v for %+v", seen, round.Skipped, round.Stuck)
		}
	})
}

func TestSwitchingOffCostsNoRedundancy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSketch(t, 7, 10)
		plan := s.cloud().Power(nil, Reserve{Idle: rapid.IntRange(0, 1).Draw(t, "reserve"), Spare: 1})
		for i, h := range s.hosts {
			if slices.Contains(plan.Off, hostName(i)) && (h.disabled || len(s.on(i)) > 0) {
				t.Fatalf("%s goes off", hostName(i))
			}
			stays := func(host int) bool { return !slices.Contains(plan.Off, hostName(host)) }
			if was, is := s.leastLeft([]int{i}, anyHost), s.leastLeft([]int{i}, stays); is > was {
				t.Fatalf("losing %s left %d, and without %v leaves %d", hostName(i), was, plan.Off, is)
			}
		}
	})
}
