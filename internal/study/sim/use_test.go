package sim

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/study/sheet"
)

const blank = sheet.NoReading

var nearly = cmpopts.EquateApprox(0, 1e-6)

// useOf takes rows of a time, and then the readings of v0, v1 and so on.
func useOf(rows ...[]float32) *sheet.Use {
	use := &sheet.Use{}
	for i := range rows[0][1:] {
		use.Names = append(use.Names, fmt.Sprint("v", i))
	}
	for _, row := range rows {
		use.At, use.Busy = append(use.At, float64(row[0])), append(use.Busy, row[1:])
	}
	return use
}

// crowd has two hosts of 4 threads, and a VM of 4 vCPUs for each life.
func crowd(lives ...[2]float64) *Scenario {
	hosts, vms := hostsOf(times(2, size{4, 100})...), vmsOf(times(len(lives), size{4, 1})...)
	hosts[0].CPURatio, hosts[1].CPURatio = 4, 4
	for i, life := range lives {
		vms[i].Arrive, vms[i].Leave = life[0], life[1]
	}
	return New(hosts, vms)
}

var always = [2]float64{0, math.Inf(1)}

func TestContention(t *testing.T) {
	uneven := useOf([]float32{0, 4, 4}, []float32{10, 1, 1}, []float32{40, 3, 2})
	flat := useOf([]float32{0, 4, 4}, []float32{10, 4, 4}, []float32{20, 4, 4}, []float32{30, 4, 4})
	for name, c := range map[string]struct {
		*Scenario
		use    *sheet.Use
		hostOf []int
		want   *Contention
	}{
		"rows weigh by time": {crowd(always, always), uneven, []int{0, 0}, &Contention{70. / 290, 40. / 70, 1}},
		"only later rows":    {crowd(always, always), uneven.From(10), []int{0, 0}, &Contention{1. / 7, 0.5, 1}},
		"spread":             {crowd(always, always), uneven, []int{0, 1}, &Contention{0, 0, 2}},
		"one refused":        {crowd(always, always), uneven, []int{0, Unplaced}, &Contention{0, 0, 1}},
		"all refused":        {crowd(always, always), uneven, []int{Unplaced, Unplaced}, nil},
		"a short life":       {crowd(always, [2]float64{5, 20}), flat, []int{0, 0}, &Contention{0.2, 0.25, 1}},
		"a batch leaves too": {crowd(always, [2]float64{0, 10}), flat, []int{0, 1}, &Contention{0, 0, 1.25}},
		"just full":          {crowd(always, always), useOf([]float32{0, 1.1, 2.9}), []int{0, 0}, &Contention{0, 0, 1}},
		"all idle":           {crowd(always, always), useOf([]float32{0, 0, 0}), []int{0, 0}, &Contention{0, 0, 1}},
		"no column":          {crowd(always, always), useOf([]float32{0, 1}), []int{0, 0}, &Contention{0.2, 1, 1}},
		"an empty cell":      {crowd(always, always), useOf([]float32{0, blank, 1}), []int{0, 0}, &Contention{0.2, 1, 1}},
		"a gap": {
			crowd(always, always), useOf([]float32{0, blank, blank}, []float32{10, 3, 2}), []int{0, 0}, &Contention{0.2, 1, 1},
		},
	} {
		if err := c.SetUse(c.use); err != nil {
			t.Fatal(name, err)
		}
		if diff := cmp.Diff(c.want, c.measure(&Outcome{HostOf: c.hostOf}).Contention, nearly); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAMoveCountsFromTheRowAfterIt(t *testing.T) {
	s := crowd(always, [2]float64{10, 99}, [2]float64{20, 99})
	if err := s.SetUse(useOf([]float32{10, 4, 4, 0}, []float32{20, 4, 4, 0}, []float32{30, 4, 4, 0})); err != nil {
		t.Fatal(err)
	}
	o := &Outcome{HostOf: []int{0, 0, 0}, Migrations: []Migration{{instant: 2, VM: 1, From: 0, To: 1}}}
	if diff := cmp.Diff(&Contention{1. / 3, 0.5, 4. / 3}, s.measure(o).Contention, nearly); diff != "" {
		t.Error(diff)
	}
}

func TestAVMWithPinnedCPUsSharesNoThread(t *testing.T) {
	pinned := size{0, 1}.With(model.ClassNamed("PCPU"), 4)
	s := New(hostsOf(pinned.Plus(size{4, 1})), vmsOf(pinned, size{4, 1}))
	if err := s.SetUse(useOf([]float32{0, 4, 4})); err != nil {
		t.Fatal(err)
	}
	if got := run(t, s, Nova).Contention; got.UnmetCPU != 0 || len(s.use.warnings) > 0 {
		t.Errorf("got %+v and %q", got, s.use.warnings)
	}
}

func TestUseThatMeetsNoVMIsRefused(t *testing.T) {
	stranger := useOf([]float32{100, 1})
	stranger.Names[0] = "other"
	for name, use := range map[string]*sheet.Use{
		"before": useOf([]float32{0, 1}), "after": useOf([]float32{200, 1}), "empty": useOf([]float32{100, blank}),
		"no rows": useOf([]float32{100, 1}).From(101), "another VM": stranger,
	} {
		if err := crowd([2]float64{100, 200}).SetUse(use); err == nil {
			t.Errorf("%s was taken", name)
		}
	}
}

func TestWarningsSayWhatTheUseLacks(t *testing.T) {
	s := crowd(always, always, [2]float64{1, 2}, always)
	use := useOf([]float32{0, 45, 5, 0}, []float32{10, blank, blank, 0}, []float32{20, 1, blank, 99})
	if err := s.SetUse(use); err != nil {
		t.Fatal(err)
	}
	all := strings.Join(s.use.warnings, "\n")
	for _, want := range []string{
		"looks like percent", `vCPUs of 1 VM: "v0".`, `no column for 1 VM: "v3".`, "missing: 3 of 6 (50.00%)",
		"left out: 1 of 3.", `the life of 1 VM: "v2".`,
	} {
		if !strings.Contains(all, want) {
			t.Errorf("no %q in\n%s", want, all)
		}
	}
}

// drawUsed returns a scenario whose VMs keep up to all of their vCPUs busy.
func drawUsed(t *rapid.T, cpuRatio float64) (*Scenario, *sheet.Use) {
	drawn := drawScenario(t)
	for i := range drawn.Hosts {
		drawn.Hosts[i].CPURatio = cpuRatio
	}
	var rows [][]float32
	for hour := range 9 {
		row := []float32{float32(3600 * hour)}
		for _, vm := range drawn.VMs {
			row = append(row, float32(rapid.Int64Range(0, 10*vm.Demand[model.VCPU]).Draw(t, "busy"))/10)
		}
		rows = append(rows, row)
	}
	return New(drawn.Hosts, drawn.VMs), useOf(rows...)
}

func contentionUnder(t *rapid.T, s *Scenario, use *sheet.Use, policy Policy) *Contention {
	if s.SetUse(use) != nil {
		t.Skip("no VM lives for any time")
	}
	c := run(t, s, policy).Contention
	if c == nil {
		t.Skip("no VM has a host")
	}
	return c
}

func TestNoCPUIsUnmetWithoutOvercommit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, use := drawUsed(t, 1)
		s.AllowMoves(100, 0)
		for _, policy := range append(slices.Clone(Policies), Consolidated) {
			if c := contentionUnder(t, s, use, policy); c.UnmetCPU != 0 || c.OverloadedHostTime != 0 {
				t.Fatalf("%s: %+v", policy, c)
			}
		}
	})
}

func TestALostReadingHidesNoOverload(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, use := drawUsed(t, 4)
		before := contentionUnder(t, s, use, NovaPack)
		row := rapid.IntRange(0, len(use.At)-1).Draw(t, "row")
		running := slices.Collect(s.runningAt(use.At[row]))
		for i := 1; i < len(running); i++ {
			use.Busy[row][running[i]] = blank
		}
		after := contentionUnder(t, s, use, NovaPack)
		if after.OverloadedHostTime < before.OverloadedHostTime || after.MeanHosts != before.MeanHosts {
			t.Fatalf("%+v became %+v", before, after)
		}
	})
}

func TestTheExampleIsOvercommittedAndMostlyIdle(t *testing.T) {
	s, err := Example()
	if err != nil {
		t.Fatal(err)
	}
	projects, idle := map[string]bool{}, 0
	for vm := range s.VMs {
		projects[s.VMs[vm].Project] = true
		if s.busy(0, vm) < 0.2*s.vCPUs(vm) {
			idle++
		}
	}
	if len(projects) < 5 || 2*idle < len(s.VMs) || len(s.use.warnings) > 0 {
		t.Errorf("%d projects, %d of %d VMs idle, and %q", len(projects), idle, len(s.VMs), s.use.warnings)
	}
	if o := run(t, s, NovaPack); o.CPUOvercommit != 4 || o.Contention.UnmetCPU == 0 {
		t.Errorf("nova-pack overcommits by %v, with %+v", o.CPUOvercommit, o.Contention)
	}
	if again, _ := Example(); !cmp.Equal(s.use.Use, again.use.Use) {
		t.Error("the use differs from run to run")
	}
}

func TestASavingIsSplitByTheSizeOfHosts(t *testing.T) {
	s := New(hostsOf(size{4, 4}, size{4, 4}, size{4, 4}, size{4, 4}, size{8, 8}), vmsOf(times(4, size{2, 2})...))
	for _, c := range []struct {
		nova, ours []int
		want       string
	}{
		{[]int{0, 1, 2, 3}, []int{4, 4, 4, 4}, "25.0 of the 75.0 points saved"},
		{[]int{0, 0, 1, 1}, []int{4, 4, 4, 4}, "all of the saving"},
		{[]int{0, 1, 2, 4}, []int{0, 0, 1, 1}, "none of the saving"},
		{[]int{4, 4, 4, 4}, []int{0, 0, 1, 1}, "nothing"},
	} {
		trial := Trial{Scenario: s}
		for policy, hostOf := range map[Policy][]int{Nova: c.nova, CrossFill: c.ours} {
			trial.Outcomes = append(trial.Outcomes, &Outcome{Policy: policy, Measures: s.measure(&Outcome{HostOf: hostOf})})
		}
		if got := (&Comparison{Trials: []Trial{trial}}).fromLargeHosts(Nova); got != c.want {
			t.Errorf("%v against %v: got %q, want %q", c.ours, c.nova, got, c.want)
		}
	}
}
