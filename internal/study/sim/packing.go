package sim

import (
	"fmt"
	"slices"

	"nova-crossfill/internal/report"
)

// Packing is one policy's answer, VM by VM.
type Packing struct {
	Policy     Policy      `json:"policy"`
	HostsUsed  int         `json:"hosts_used"`
	LowerBound int         `json:"lower_bound"`
	Placements []Placement `json:"placements"`
	Unplaced   []string    `json:"unplaced"`
	// Reasons has an entry for each of Unplaced.
	Reasons []Reason `json:"reasons"`

	notes []string
}

// Placement is a VM and its host.
type Placement struct {
	VM   string `json:"vm"`
	Host string `json:"host"`
}

// Reason says why a VM has no host.
type Reason struct {
	VM     string `json:"vm"`
	Lacks  string `json:"lacks"`
	Reason string `json:"reason"`
}

// Pack runs one policy. Without one, it is batch, or crossfill if the scenario is timed.
func (s *Scenario) Pack(policy Policy, progress func(vms int)) (*Packing, error) {
	if policy == "" {
		if policy = Batch; s.Timed() {
			policy = CrossFill
		}
	}
	trial, err := s.try([]Policy{policy}, progress)
	if err != nil {
		return nil, err
	}
	outcome := trial.Outcomes[0]
	p := &Packing{
		Policy: policy, HostsUsed: outcome.InUse.Peak, LowerBound: trial.Bound.Peak,
		Placements: []Placement{}, Unplaced: []string{}, Reasons: []Reason{},
	}
	for vm, host := range outcome.HostOf {
		if host != Unplaced {
			p.Placements = append(p.Placements, Placement{s.VMs[vm].Name, s.Hosts[host].Name})
		}
	}
	for _, refusal := range outcome.Refusals {
		name := s.VMs[refusal.VM].Name
		p.Unplaced = append(p.Unplaced, name)
		lacks, reason := refusal.explain(policy)
		p.Reasons = append(p.Reasons, Reason{name, lacks, reason})
	}
	when := ""
	if s.Timed() {
		when = " at the peak"
	}
	p.notes = append(slices.Concat(s.ignoredNotes(), s.tooLargeNotes(outcome)), fmt.Sprintf("%s: %s used%s (lower bound %d), %s placed, %d unplaced.",
		policy, report.Counted(p.HostsUsed, "host"), when, p.LowerBound, report.Counted(len(p.Placements), "VM"), len(p.Unplaced)))
	return p, nil
}

// Table has a row for each VM, with the unplaced ones last.
func (p *Packing) Table() report.Table {
	t := report.Table{Header: []string{"vm", "host", "why unplaced"}, Notes: p.notes}
	for _, placement := range p.Placements {
		t.Add(placement.VM, placement.Host, "")
	}
	for _, reason := range p.Reasons {
		t.Add(reason.VM, "", reason.Reason)
	}
	return t
}
