package sim

import (
	"slices"

	"nova-crossfill/internal/model"
)

// Refusal is a VM that found no host.
type Refusal struct {
	VM int
	// Lacks is the class that most hosts were short of.
	Lacks model.Class
	// TooLarge is set if the VM would not fit even an empty fleet.
	TooLarge bool
	// PassedOver is set if a host has room for the VM, as only under Paper. Lacks then means nothing.
	PassedOver bool
}

func (r *replay) refuse(vm int) {
	demand := r.demand[vm]
	refusal := Refusal{VM: vm, TooLarge: !slices.ContainsFunc(r.limit, func(limit model.Resources) bool { return fits(demand, limit) })}
	short := make([]int, r.width)
	for i := range r.hosts {
		room := r.free[i*r.width:]
		if refusal.TooLarge {
			room = r.limit[i]
		}
		refusal.PassedOver = refusal.PassedOver || fits(demand, room)
		for class, amount := range demand {
			if amount > room[class] {
				short[class]++
			}
		}
	}
	refusal.Lacks = model.Class(slices.Index(short, slices.Max(short)))
	r.outcome.Refusals = append(r.outcome.Refusals, refusal)
}

func (r Refusal) explain(policy Policy) (lacks, reason string) {
	switch lacks = r.Lacks.String(); {
	case r.PassedOver:
		return "", "a host has room, but the paper's procedure had closed it"
	case r.TooLarge:
		return lacks, "too large for any host: lacks " + lacks
	case policy == Paper:
		return lacks, "no open host was left: most lack " + lacks
	}
	return lacks, "no host has room left: most lack " + lacks
}
