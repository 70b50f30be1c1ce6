package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"nova-crossfill/crossfill"
	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
)

// Unplaced stands in Outcome.HostOf for a VM that was refused.
const Unplaced = crossfill.Unplaced

// Outcome is what one policy made of a scenario.
type Outcome struct {
	Policy Policy
	// HostOf has the index of each VM's first host, or Unplaced.
	HostOf     []int
	Migrations []Migration
	Refusals   []Refusal
	Elapsed    time.Duration
	Measures

	// proof is the optimiser's answer, if it planned all the VMs at once on whole hosts.
	proof *crossfill.Result
}

// replay is one policy's run through a scenario.
type replay struct {
	*Scenario
	policy   Policy
	pipeline *decide.Pipeline
	outcome  *Outcome

	hosts  []model.Host
	index  map[*model.Host]int
	census model.Census
	// free has a row of width amounts for each host, side by side for a quick scan.
	free []int64
	// servers has each VM that has been placed, with its number for a UUID, and hostOf where it is now.
	servers []*model.Server
	hostOf  []int
	mover   mover
	twins   twins
	offer   []*model.Host
}

// Run replays the scenario under one policy. progress, if set, is told of VMs as they are handled.
func (s *Scenario) Run(policy Policy, progress func(vms int)) (*Outcome, error) {
	start := time.Now()
	r, err := s.newReplay(policy)
	if err != nil {
		return nil, err
	}
	if progress == nil {
		progress = func(int) {}
	}
	for i, now := range s.instants {
		for _, vm := range now.leaving {
			r.leave(vm)
		}
		if now.plans {
			r.consolidate(i)
		}
		if err := r.arrive(now.arriving, progress); err != nil {
			return nil, fmt.Errorf("policy %s: %w", policy, err)
		}
	}
	r.outcome.Measures = s.measure(r.outcome)
	if policy == Batch && !s.Timed() {
		err = s.keepTheWeigherIfBetter(r.outcome)
	}
	r.outcome.Elapsed = time.Since(start)
	return r.outcome, err
}

// keepTheWeigherIfBetter covers what the optimiser cannot see on plain vectors: the weigher also counts a host's VMs.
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

func (s *Scenario) newReplay(policy Policy) (*replay, error) {
	pipeline, err := policy.pipeline(s.Q)
	if err != nil {
		return nil, err
	}
	r := &replay{
		Scenario: s, policy: policy, pipeline: pipeline,
		outcome: &Outcome{Policy: policy, HostOf: slices.Repeat([]int{Unplaced}, len(s.VMs))},
		index:   make(map[*model.Host]int, len(s.Hosts)),
		servers: make([]*model.Server, len(s.VMs)),
		hostOf:  make([]int, len(s.VMs)),
		twins:   newTwins(len(s.Hosts), policy.crossFills()),
	}
	r.hosts, r.twins.shape = s.emptyHosts()
	for i := range r.hosts {
		r.index[&r.hosts[i]] = i
		r.census.Replace(nil, &r.hosts[i])
		r.free = append(r.free, s.limit[i]...)
		r.twins.update(i, &r.hosts[i])
	}
	return r, nil
}

// emptyHosts also numbers the hosts' shapes.
func (s *Scenario) emptyHosts() (hosts []model.Host, shapeOf []int) {
	shapes := map[string]int{}
	var facts []*model.Facts
	for i, h := range s.Hosts {
		key := fmt.Sprint(h.Total, h.CPURatio, h.RAMRatio, h.ReservedRAMMB)
		shape, known := shapes[key]
		if !known {
			shape, shapes[key] = len(facts), len(facts)
			facts = append(facts, &model.Facts{
				VCPUs: h.Total.Of(model.VCPU), RAMMB: h.Total.Of(model.MemoryMB), DiskGB: h.Total.Of(model.DiskGB),
				CPUAllocationRatio: h.CPURatio, RAMAllocationRatio: h.RAMRatio, DiskAllocationRatio: 1,
			})
		}
		hosts, shapeOf = append(hosts, model.Host{
			Name: h.Name, Node: h.Name, UUID: strconv.Itoa(i), Facts: facts[shape],
			Inventory: model.Inventory{Capacity: s.capacity[i], Used: make(model.Resources, s.width)},
			Load:      model.Load{FreeRAMMB: h.Total.Of(model.MemoryMB) - h.ReservedRAMMB, FreeDiskMB: h.Total.Of(model.DiskGB) * 1024},
		}), append(shapeOf, shape)
	}
	return hosts, shapeOf
}

func (r *replay) arrive(vms []int, progress func(int)) error {
	if len(vms) == 0 {
		return nil
	}
	plan, err := r.plan(vms)
	if err != nil {
		return err
	}
	var unplanned []int
	if plan == nil {
		unplanned = vms
	} else {
		if r.policy == Batch && !r.Timed() && (r.Q == 0 || r.Q == 1) {
			r.outcome.proof = plan
		}
		for i, host := range plan.HostOf {
			if host == Unplaced {
				unplanned = append(unplanned, vms[i])
			} else if err := r.place(vms[i], []*model.Host{&r.hosts[host]}); err != nil {
				return err
			}
		}
		progress(len(vms) - len(unplanned))
	}
	for _, vm := range unplanned {
		var offer []*model.Host
		if r.policy != Paper {
			offer = r.worthWeighing(vm)
		}
		if err := r.place(vm, offer); err != nil {
			return err
		}
		progress(1)
	}
	return nil
}

func (r *replay) place(vm int, offer []*model.Host) error {
	if len(offer) == 0 {
		r.refuse(vm)
		return nil
	}
	now, req := timeOf(r.VMs[vm].Arrive), request(r.demand[vm])
	for _, h := range offer {
		h.Service.LastSeen = now
	}
	req.Instances[0] = strconv.Itoa(vm)
	decision, err := r.pipeline.Decide(decide.Input{Request: req, State: model.State{Hosts: offer, Outlook: r.census.Outlook()}, Now: now})
	if err != nil {
		return err
	}
	if decision.Refused {
		return fmt.Errorf("VM %q was refused by hosts that have room: %v", r.VMs[vm].Name, decision.Rejected)
	}
	host, server := r.index[decision.Picks[0].Host], decision.Picks[0].Server
	server.Building = false
	r.outcome.HostOf[vm], r.hostOf[vm], r.servers[vm] = host, host, server
	r.set(host, r.hosts[host].With(server))
	r.noteBoot(vm)
	return nil
}

func (r *replay) leave(vm int) {
	if server, host := r.servers[vm], r.hostOf[vm]; server != nil {
		r.set(host, r.hosts[host].Without(server))
		delete(r.mover.guests, server.UUID)
		r.servers[vm] = nil
	}
}

func (r *replay) set(host int, h *model.Host) {
	r.census.Replace(&r.hosts[host], h)
	r.hosts[host] = *h
	for class, limit := range r.limit[host] {
		r.free[host*r.width+class] = limit - h.Used[class]
	}
	r.twins.update(host, h)
}

func timeOf(at float64) time.Time {
	seconds, fraction := math.Modf(at)
	return time.Unix(int64(seconds), int64(fraction*1e9))
}
