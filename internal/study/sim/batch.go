package sim

import (
	"cmp"
	"slices"

	"nova-crossfill/crossfill"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// arriveTogether is for the policies that plan. They see only sizes, so VMs with a rule go first, by the weigher.
// Those that need something scarce are planned next, and the others on the hosts that have nothing scarce.
func (r *replay) arriveTogether(vms []int, progress func(int)) error {
	scarce := r.census.Outlook().Scarce
	if r.policy == Paper {
		scarce = nil
	}
	var ruled, needy, ordinary []int
	for _, vm := range vms {
		switch q := r.question(r.asks[vm]); {
		case r.VMs[vm].Group != nil || !r.asks[vm].plain():
			ruled = append(ruled, vm)
		case len(scarce.UnneededBy(q.Request)) < len(scarce):
			needy = append(needy, vm)
		default:
			ordinary = append(ordinary, vm)
		}
	}
	if err := r.arriveInTurn(ruled, progress); err != nil {
		return err
	}
	if _, err := r.arriveByPlan(needy, nil, progress); err != nil {
		return err
	}
	plan, err := r.arriveByPlan(ordinary, scarce, progress)
	if r.policy == Batch && !r.Timed() && len(ordinary) == len(vms) && len(scarce) == 0 && r.plansWholeHosts() {
		r.outcome.proof = plan
	}
	return err
}

func (r *replay) arriveByPlan(vms []int, avoided model.Scarce, progress func(int)) (*crossfill.Result, error) {
	if len(vms) == 0 {
		return nil, nil
	}
	pack, hosts := crossfill.Pack, make([]crossfill.Host, len(r.hosts))
	if r.policy == Paper {
		pack = crossfill.Paper
	}
	for i := range hosts {
		if hosts[i] = (crossfill.Host{Limit: r.plannedLimit(i), Used: r.hosts[i].Used}); avoided.Rarity(&r.hosts[i]) > 0 {
			hosts[i] = crossfill.Host{Limit: make(crossfill.Vector, r.width)}
		}
	}
	plan, err := pack(hosts, r.vectors(vms))
	if err != nil {
		return nil, err
	}
	var unplanned, filteredOut []int
	for i, host := range plan.HostOf {
		if host == Unplaced {
			unplanned = append(unplanned, vms[i])
			continue
		}
		decision, err := r.decide(vms[i], r.VMs[vms[i]].Arrive, nil, []*model.Host{&r.hosts[host]})
		if err != nil {
			return nil, err
		}
		if decision.Refused {
			filteredOut = append(filteredOut, vms[i])
		} else {
			r.boot(vms[i], decision.Picks[0])
			progress(1)
		}
	}
	if r.policy == Paper {
		for _, vm := range unplanned {
			r.refuse(vm, "")
			progress(1)
		}
		unplanned = nil
	}
	return &plan, r.arriveInTurn(append(unplanned, filteredOut...), progress)
}

// plannedLimit is the host's under q, less what it keeps for groups. The paper's procedure knows neither.
func (r *replay) plannedLimit(host int) model.Resources {
	limit := r.limit[host]
	for _, class := range r.classes {
		if h := &r.hosts[host]; r.policy != Paper {
			limit = limit.With(class, max(0, option.Limit(limit[class], r.crossFill.QOf(class, h.Aggregates))-h.Kept(class, nil)))
		}
	}
	return limit
}

func (r *replay) plansWholeHosts() bool {
	for host, limit := range r.limit {
		if !slices.Equal(r.plannedLimit(host), limit) {
			return false
		}
	}
	return true
}

// keepTheWeigherIfBetter covers what the optimiser cannot see on plain vectors, such as the room that the weigher keeps.
func (s *Scenario) keepTheWeigherIfBetter(batch *Outcome) error {
	if p := batch.proof; p != nil && p.HostsUsed == p.LowerBound && len(batch.Refusals) == 0 {
		return nil
	}
	weighed, err := s.Run(CrossFill, nil)
	if err == nil && cmp.Or(len(weighed.Refusals)-len(batch.Refusals), weighed.InUse.Peak-batch.InUse.Peak) < 0 {
		*batch = *weighed
		batch.Policy = Batch
	}
	return err
}

func (s *Scenario) vectors(vms []int) []crossfill.Vector {
	vectors := make([]crossfill.Vector, len(vms))
	for i, vm := range vms {
		vectors[i] = s.demand[vm]
	}
	return vectors
}
