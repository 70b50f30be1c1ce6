package sim

import (
	"fmt"
	"math/rand/v2"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/study/sheet"
)

// The example's hosts have RAM enough for nova's CPU ratio to count, as in a cloud that overcommits.
var exampleShapes = []shape{
	{"small", model.Resources{32, 384 << 10}},
	{"medium", model.Resources{48, 512 << 10}},
	{"large", model.Resources{64, 768 << 10}},
}

const (
	exampleHosts    = 60
	exampleRatio    = 4 // nova's default
	exampleMix      = "1x2=3,2x4=6,2x8=3,4x8=5,4x16=3,8x16=2,8x32=1,16x32=1"
	exampleLoad     = 0.3
	exampleProjects = 16
	exampleSeed     = 1
)

// Example returns a made-up cloud, with a made-up day of CPU use.
func Example() (*Scenario, error) {
	hosts := fleetOf(exampleShapes, exampleHosts, exampleRatio)
	mix, err := ParseMix(exampleMix)
	if err != nil {
		return nil, err
	}
	vms, err := mix.Draw(hosts, exampleLoad, exampleSeed)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(exampleSeed, 1))
	DrawProjects(vms, random)
	s := New(hosts, vms)
	return s, s.SetUse(DrawUse(vms, 0, 300, random))
}

// DrawProjects has a project boot a few VMs in a row. Some projects are far larger than others.
func DrawProjects(vms []sheet.VM, random *rand.Rand) {
	const meanRun = 5
	ranks := rand.NewZipf(random, 1.1, 3, exampleProjects-1)
	var project string
	for i := range vms {
		if i == 0 || random.IntN(meanRun) == 0 {
			project = fmt.Sprint("project-", ranks.Uint64()+1)
		}
		vms[i].Project = project
	}
}

// rush is the hours of a day in which all of a project's VMs are busy.
type rush struct{ start, hours int }

func (r rush) covers(hour int) bool { return (hour-r.start+24)%24 < r.hours }

// DrawUse makes up a day from that time on, in steps of so many seconds.
// Most VMs are nearly idle, one in ten works all day, and one project in three has a rush.
func DrawUse(vms []sheet.VM, from, step float64, random *rand.Rand) *sheet.Use {
	const day = 24 * 3600
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	rushOf := model.Memo(func(string) rush {
		if random.IntN(3) > 0 {
			return rush{}
		}
		return rush{start: random.IntN(24), hours: 2 + random.IntN(7)}
	})
	use := &sheet.Use{}
	for at := from; at < from+day; at += step {
		use.At = append(use.At, at)
		use.Busy = append(use.Busy, make([]float32, len(vms)))
	}
	for i, vm := range vms {
		use.Names = append(use.Names, vm.Name)
		usual, rushed := between(0.01, 0.15), between(0.6, 1)
		if random.IntN(10) == 0 {
			usual = between(0.4, 0.9)
		}
		for row, at := range use.At {
			level := usual
			if rushOf(vm.Project).covers(int(at) / 3600 % 24) {
				level = rushed
			}
			level = min(1, level*between(0.7, 1.3))
			use.Busy[row][i] = float32(level * float64(vm.Demand.Of(model.VCPU)))
		}
	}
	return use
}
