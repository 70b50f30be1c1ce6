package sim

import (
	"slices"

	"nova-crossfill/internal/model"
)

// Trial is every policy's outcome in one scenario.
type Trial struct {
	*Scenario
	Bound    Curve
	Outcomes []*Outcome
}

// Comparison has one trial, or one for each seed of a generated scenario.
type Comparison struct {
	// Source says in a phrase where the scenarios come from.
	Source string
	Trials []Trial
}

// ToCompare returns the chosen policies, and the three that show what a swap gives, in the usual order.
func ToCompare(chosen []Policy) []Policy {
	return slices.DeleteFunc(slices.Clone(Policies), func(p Policy) bool {
		return !slices.Contains(chosen, p) && p != Nova && p != NovaPack && p != CrossFill
	})
}

// Try runs the policies one after another, so that their times can be compared.
func (s *Scenario) Try(policies []Policy, progress func(vms int)) (Trial, error) {
	t := Trial{Scenario: s}
	for _, policy := range policies {
		outcome, err := s.Run(policy, progress)
		if err != nil {
			return t, err
		}
		t.Outcomes = append(t.Outcomes, outcome)
	}
	var err error
	t.Bound, err = s.LowerBound(t.Outcomes...)
	return t, err
}

// outcome returns nil for a policy that was not run.
func (t Trial) outcome(policy Policy) *Outcome {
	for _, o := range t.Outcomes {
		if o.Policy == policy {
			return o
		}
	}
	return nil
}

// summary is a comparison as JSON. With several seeds it is the first's, but for the spreads and the swap.
type summary struct {
	LowerBound     int             `json:"lower_bound"`
	MeanLowerBound float64         `json:"mean_lower_bound"`
	Hosts          int             `json:"hosts"`
	VMs            int             `json:"vms"`
	Policies       []policySummary `json:"policies"`
	Swap           swap            `json:"swap"`
}

type policySummary struct {
	Policy        Policy            `json:"policy"`
	HostsUsed     int               `json:"hosts_used"`
	Unplaced      int               `json:"unplaced"`
	MeanHostsUsed float64           `json:"mean_hosts_used"`
	Resources     map[string]Shares `json:"resources"`
	MostVMs       int               `json:"most_vms_on_a_host"`
	CPUOvercommit float64           `json:"peak_cpu_overcommit"`
	RAMOvercommit float64           `json:"peak_ram_overcommit"`
	Seconds       float64           `json:"time_s"`
	OverSeeds     *spread           `json:"over_seeds,omitempty"`
	OverTime      []sample          `json:"over_time,omitempty"`
}

// swap has savings as shares of the peer's mean hosts in use. Below zero, crossfill uses more.
type swap struct {
	Policy          Policy  `json:"policy"`
	SavingOverNova  float64 `json:"saving_vs_nova"`
	SavingOverTuned float64 `json:"saving_vs_nova_pack"`
}

type spread struct {
	Mean float64   `json:"mean"`
	Min  float64   `json:"min"`
	Max  float64   `json:"max"`
	Each []float64 `json:"each"`
}

type sample struct {
	At        float64 `json:"at_s"`
	HostsUsed int     `json:"hosts_used"`
}

// JSON returns the document that scripts rely on.
func (c *Comparison) JSON() any {
	first := c.Trials[0]
	doc := summary{
		LowerBound: first.Bound.Peak, MeanLowerBound: first.Bound.Mean, Hosts: len(first.Hosts), VMs: len(first.VMs),
		Swap: swap{CrossFill, c.saving(CrossFill, Nova), c.saving(CrossFill, NovaPack)},
	}
	for _, o := range first.Outcomes {
		row := policySummary{
			Policy: o.Policy, HostsUsed: o.InUse.Peak, Unplaced: len(o.Refusals), MeanHostsUsed: o.InUse.Mean,
			Resources: map[string]Shares{}, MostVMs: o.MostVMs, CPUOvercommit: o.CPUOvercommit, RAMOvercommit: o.RAMOvercommit,
			Seconds: o.Elapsed.Seconds(),
		}
		for class, shares := range o.Shares {
			row.Resources[class.String()] = shares
		}
		if len(c.Trials) > 1 {
			row.OverSeeds = new(c.over(o.Policy, meanHosts))
		}
		if first.Timed() {
			row.OverTime = first.samples(o.InUse.counts)
		}
		doc.Policies = append(doc.Policies, row)
	}
	return doc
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

func meanHosts(o *Outcome) float64 { return o.InUse.Mean }
func refusals(o *Outcome) float64  { return float64(len(o.Refusals)) }

// over returns how one figure of a policy varies between the trials.
func (c *Comparison) over(policy Policy, figure func(*Outcome) float64) spread {
	return c.each(func(t Trial) float64 { return figure(t.outcome(policy)) })
}

func (c *Comparison) each(figure func(Trial) float64) spread {
	var s spread
	for _, t := range c.Trials {
		s.Each = append(s.Each, figure(t))
		s.Mean += figure(t)
	}
	s.Mean, s.Min, s.Max = s.Mean/float64(len(s.Each)), slices.Min(s.Each), slices.Max(s.Each)
	return s
}

func (c *Comparison) bound() float64 {
	return c.each(func(t Trial) float64 { return t.Bound.Mean }).Mean
}

func (c *Comparison) saving(policy, peer Policy) float64 {
	if hosts := c.over(peer, meanHosts).Mean; hosts > 0 {
		return 1 - c.over(policy, meanHosts).Mean/hosts
	}
	return 0
}

// label is a class's name for people.
func label(class model.Class) string {
	if class <= model.Bandwidth {
		return []string{"vCPU", "RAM", "disk", "link"}[class]
	}
	return class.String()
}
