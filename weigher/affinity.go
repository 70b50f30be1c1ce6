package weigher

import (
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

func softAffinity(o *option.Weighers, req *model.Request, _ time.Time) *term {
	group := req.Group
	if group == nil || group.Policy != model.SoftAffinity {
		return nil
	}
	return &term{
		key: "soft_affinity_weight_multiplier", multiplier: o.SoftAffinity, scaling: memberScaling(o),
		values: each(func(h *model.Host) float64 { return float64(group.Occupied[h.Name]) }),
	}
}

func softAntiAffinity(o *option.Weighers, req *model.Request, _ time.Time) *term {
	group := req.Group
	if group == nil || group.Policy != model.SoftAntiAffinity {
		return nil
	}
	return &term{
		key: "soft_anti_affinity_weight_multiplier", multiplier: o.SoftAntiAffinity, scaling: memberScaling(o),
		values: each(func(h *model.Host) float64 { return float64(-group.Occupied[h.Name]) }),
	}
}

// memberScaling counts whole members under cross-fill, whose values are
// below 1, so that one member outweighs any gain in packing.
func memberScaling(o *option.Weighers) scaling {
	if o.CrossFill != nil {
		return asIs
	}
	return byRange
}
