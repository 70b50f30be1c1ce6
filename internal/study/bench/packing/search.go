package main

import (
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"nova-crossfill/internal/study/sim"
)

var peers = []sim.Policy{sim.Nova, sim.NovaPack}

const plainFamily = "groups none, scarce none"

// excess is what crossfill takes over a peer in one case: refusals for each 100 VMs, and hosts in percent of the peer's.
type excess struct{ refused, mean, peak float64 }

// trial is one case's kind, and its excess over each of the peers.
type trial struct {
	kind [len(dimensions)]string
	over []excess
}

func try(seed uint64) (trial, error) {
	d := newDraw(seed)
	s, t := d.scenario(), trial{kind: d.kind}
	ours, err := s.Run(sim.CrossFill, nil)
	if err != nil {
		return t, err
	}
	for _, peer := range peers {
		theirs, err := s.Run(peer, nil)
		if err != nil {
			return t, err
		}
		t.over = append(t.over, excess{
			refused: 100 * float64(len(ours.Refusals)-len(theirs.Refusals)) / float64(len(s.VMs)),
			mean:    100 * (ours.InUse.MeanToLastArrival/theirs.InUse.MeanToLastArrival - 1),
			peak:    100 * (float64(ours.InUse.Peak)/float64(theirs.InUse.Peak) - 1),
		})
	}
	return t, nil
}

// families are the cases that share a value of one dimension, at any load and at each.
// Groups are also crossed with scarcity, which shows what each rule costs alone.
func families(trials []trial) map[string][]trial {
	all := map[string][]trial{}
	for _, t := range trials {
		name := func(i int) string { return dimensions[i].name + " " + t.kind[i] }
		names := []string{name(byLoad), name(byGroups) + ", " + name(byScarcity)}
		for i := range byLoad {
			names = append(names, name(i), name(i)+", "+t.kind[byLoad])
		}
		for _, name := range names {
			all[name] = append(all[name], t)
		}
	}
	return all
}

// estimate is a mean and its standard error.
type estimate struct{ mean, err float64 }

func (e estimate) String() string { return fmt.Sprintf("%+.2f ±%.2f", e.mean, e.err) }

func estimateOf(trials []trial, figure func(trial) float64) (e estimate) {
	n := float64(len(trials))
	for _, t := range trials {
		e.mean += figure(t) / n
	}
	for _, t := range trials {
		e.err += math.Pow(figure(t)-e.mean, 2)
	}
	e.err = math.Sqrt(e.err / max(1, n-1) / n)
	return e
}

// standing is a family's excess over one peer.
type standing struct{ refused, mean, peak estimate }

func standingOf(trials []trial, peer int) standing {
	return standing{
		estimateOf(trials, func(t trial) float64 { return t.over[peer].refused }),
		estimateOf(trials, func(t trial) float64 { return t.over[peer].mean }),
		estimateOf(trials, func(t trial) float64 { return t.over[peer].peak }),
	}
}

func (s standing) usesMoreHosts() bool { return s.mean.mean > 0 || s.peak.mean > 0 }

// loses allows for hosts that are paid for fewer refusals.
func (s standing) loses() bool { return s.refused.mean > 0 || s.refused.mean == 0 && s.usesMoreHosts() }

func (s standing) String() string {
	return fmt.Sprintf("refused %s, mean hosts %s%%, peak %s%%", s.refused, s.mean, s.peak)
}

func (b *bench) search() error {
	trials := make([]trial, b.cases)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range trials {
		group.Go(func() (err error) {
			trials[i], err = try(b.firstSeed + uint64(i))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	all := families(trials)
	for i, peer := range peers {
		work, losing := "Search, beside "+string(peer), 0
		b.note(work, fmt.Sprintf("all %d cases", len(trials)), standingOf(trials, i).String())
		for _, name := range slices.Sorted(maps.Keys(all)) {
			switch s := standingOf(all[name], i); {
			case s.loses():
				losing++
				b.note(work, fmt.Sprintf("LOSES: %s (%d cases)", name, len(all[name])), s.String())
			case s.usesMoreHosts():
				b.note(work, fmt.Sprintf("pays hosts: %s (%d cases)", name, len(all[name])), s.String())
			case name == plainFamily:
				b.note(work, fmt.Sprintf("%s (%d cases)", name, len(all[name])), s.String())
			}
		}
		b.judge(work, "families that lose", fmt.Sprintf("%d of %d", losing, len(all)), "none", losing == 0)
	}
	return nil
}
