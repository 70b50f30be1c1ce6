package main

import (
	"fmt"
	"path/filepath"

	"nova-crossfill/internal/study/sim"
)

// harm measures the cases where packing could do worse than nova tuned to pack.
func (b *bench) harm() error {
	for _, part := range []func() error{b.scarceHosts, b.largeServers, b.peaks, b.nearTheLimit} {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) load(folder, vms string) (*sim.Scenario, error) {
	return sim.Load(filepath.Join(b.data, folder, "hosts.csv"), filepath.Join(b.data, folder, vms+".csv"))
}

func (b *bench) scarceHosts() error {
	s, err := b.load("gpu", "vms")
	if err != nil {
		return err
	}
	runs, err := replay(s, sim.CrossFill, sim.Batch, sim.NovaPack)
	if err != nil {
		return err
	}
	peer := runs[sim.NovaPack]
	for _, policy := range []sim.Policy{sim.CrossFill, sim.Batch} {
		refused := len(runs[policy].Refusals)
		b.judge("Scarce hosts", "refused by "+string(policy), fmt.Sprintf("%d (nova-pack %d)", refused, len(peer.Refusals)), "none", refused == 0)
	}
	b.note("Scarce hosts", "hosts in use", fmt.Sprintf("%d (nova-pack %d)", runs[sim.CrossFill].InUse.Peak, peer.InUse.Peak))
	return nil
}

// noHigher judges the peak, and the mean to the last arrival.
func (b *bench) noHigher(work string, s *sim.Scenario) error {
	runs, err := replayAll(s, sim.CrossFill, sim.NovaPack)
	if err != nil {
		return err
	}
	ours, peer := runs[sim.CrossFill].InUse, runs[sim.NovaPack].InUse
	b.judge(work, "hosts at the peak", fmt.Sprint(ours.Peak), fmt.Sprintf("nova-pack's %d", peer.Peak), ours.Peak <= peer.Peak)
	b.judge(work, "mean hosts in use", fmt.Sprintf("%.2f", ours.MeanToLastArrival), fmt.Sprintf("nova-pack's %.2f", peer.MeanToLastArrival),
		ours.MeanToLastArrival <= peer.MeanToLastArrival)
	return nil
}

func (b *bench) largeServers() error {
	for n := 1; n <= 3; n++ {
		s, err := b.load("large-vms", fmt.Sprint("trace-", n))
		if err == nil {
			err = b.noHigher(fmt.Sprint("Large servers, trace ", n), s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) peaks() error {
	for _, trace := range []string{"trace", "trace-2"} {
		s, err := b.azure("64x128", trace)
		if err == nil {
			err = b.noHigher("Azure "+trace+", 64x128", s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) nearTheLimit() error {
	s, err := b.azure("64x128", "trace")
	if err != nil {
		return err
	}
	var ours, peer int
	for hosts := 218; hosts <= 224; hosts++ {
		runs, err := replay(sim.New(s.Hosts[:hosts], s.VMs), sim.CrossFill, sim.NovaPack)
		if err != nil {
			return err
		}
		ours, peer = ours+len(runs[sim.CrossFill].Refusals), peer+len(runs[sim.NovaPack].Refusals)
	}
	b.judge("Azure trace on 218 to 224 hosts", "VMs refused", fmt.Sprint(ours), fmt.Sprintf("nova-pack's %d", peer), ours <= peer)
	return nil
}
