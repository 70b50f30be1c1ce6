package weigher

import (
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

func softAffinity(o *option.Weighers, req *model.Request) *term {
	group := req.Group
	if group == nil || group.Policy != model.SoftAffinity {
		return nil
	}
	return &term{
		key: "soft_affinity_weight_multiplier", multiplier: o.SoftAffinity, scaling: memberScaling(o),
		values: each(func(h *model.Host) float64 { return float64(group.Occupied[h.Name]) }),
	}
}

func softAntiAffinity(o *option.Weighers, req *model.Request) *term {
	group := req.Group
	if group == nil || group.Policy != model.SoftAntiAffinity {
		return nil
	}
	return &term{
		key: "soft_anti_affinity_weight_multiplier", multiplier: o.SoftAntiAffinity, scaling: memberScaling(o),
		values: each(func(h *model.Host) float64 { return float64(-group.Occupied[h.Name]) }),
	}
}

// membersAsStep leaves the members a part of the weight where the tenant has chosen a policy to go before them.
func membersAsStep(o *order, _ *option.Weighers, t *term) bool {
	if o.policy != "" {
		return false
	}
	sign := t.signs()
	o.add(model.StepSoftAntiAffinity, func(h *model.Host, _ model.Resources) int32 {
		return sign(h.Aggregates) * int32(o.req.Group.Occupied[h.Name])
	})
	return true
}

// memberScaling counts whole members under cross-fill, whose values are
// below 1, so that one member outweighs any gain in packing.
func memberScaling(o *option.Weighers) scaling {
	if o.CrossFill != nil {
		return asIs
	}
	return byRange
}
