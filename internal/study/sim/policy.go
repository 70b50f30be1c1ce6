package sim

import (
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/crossfill"
	"nova-crossfill/filter"
	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
	"nova-crossfill/weigher"
)

// Policy is a way to place VMs.
type Policy string

// The policies that users can name.
const (
	RAM       Policy = "ram"
	Nova      Policy = "nova"
	NovaPack  Policy = "nova-pack"
	Paper     Policy = "paper"
	CrossFill Policy = "crossfill"
	Batch     Policy = "batch"
)

// Consolidated is CrossFill, with a budget of moves. Users ask for it by giving the budget.
const Consolidated Policy = "crossfill+moves"

// ramOnDemand is RAM, but opens a host only when none in use has room.
const ramOnDemand Policy = "ram-on-demand"

// Policies has them in the order in which they are shown.
var Policies = []Policy{RAM, Nova, NovaPack, Paper, CrossFill, Batch}

var meanings = map[Policy]string{
	RAM:          "nova's RAM weigher alone",
	Nova:         "nova's default weighers, which spread",
	NovaPack:     "nova tuned to pack: RAM, CPU and disk multipliers at -1, I/O-ops weigher off",
	Paper:        "the cross-fill procedure as published",
	CrossFill:    "crossfill's weigher, one VM at a time",
	Consolidated: "crossfill's weigher, and `crossfill consolidate` every quarter of an hour, within the budget of moves",
	Batch:        "crossfill's optimiser, told of all the VMs that arrive together",
}

// PolicyNamed returns the policy of that name.
func PolicyNamed(name string) (Policy, error) {
	if p := Policy(strings.ToLower(strings.TrimSpace(name))); slices.Contains(Policies, p) {
		return p, nil
	}
	return "", fmt.Errorf("no policy %q: use ram, nova, nova-pack, paper, crossfill or batch", name)
}

func (p Policy) crossFills() bool {
	return p == CrossFill || p == Consolidated || p == Batch || p == Paper
}

func (p Policy) pipeline(q float64) (*decide.Pipeline, error) {
	opts := option.DefaultWeighers(model.Newest)
	switch p {
	case RAM, ramOnDemand:
		opts.Classes = []string{"nova.scheduler.weights.ram.RAMWeigher"}
	case NovaPack:
		opts.RAM, opts.CPU, opts.Disk, opts.IOOps = -1, -1, -1, 0
	}
	if p.crossFills() {
		opts.CrossFill = option.DefaultCrossFill()
		opts.CrossFill.Q = q
	}
	weighers, err := weigher.New(opts)
	if err != nil {
		return nil, err
	}
	filters, err := filter.New(option.DefaultFilters(model.Newest))
	return &decide.Pipeline{Filters: filters, Weighers: weighers}, err
}

// plan returns a host for each of the VMs that arrive together, or nil to leave them to the weighers.
func (r *replay) plan(arriving []int) (*crossfill.Result, error) {
	pack, q := crossfill.Pack, r.Q
	switch {
	case r.policy == Paper:
		pack, q = crossfill.Paper, 0
	case r.policy != Batch || len(arriving) < 2:
		return nil, nil
	}
	hosts := make([]crossfill.Host, len(r.hosts))
	for i := range hosts {
		hosts[i] = crossfill.Host{Limit: r.limit[i], Used: r.hosts[i].Used}
		if q > 0 && q < 1 {
			hosts[i].Limit = make(crossfill.Vector, r.width)
			for class, amount := range r.limit[i] {
				hosts[i].Limit[class] = option.Limit(amount, q)
			}
		}
	}
	result, err := pack(hosts, r.vectors(arriving))
	return &result, err
}

func (s *Scenario) vectors(vms []int) []crossfill.Vector {
	vectors := make([]crossfill.Vector, len(vms))
	for i, vm := range vms {
		vectors[i] = s.demand[vm]
	}
	return vectors
}
