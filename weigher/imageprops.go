package weigher

import (
	"maps"
	"slices"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// imageProperties prefers hosts whose servers have images like the request's.
func imageProperties(o *option.Weighers, req *model.Request) *term {
	if o.ImageProps == 0 || len(req.Neighbours) == 0 {
		return nil
	}
	// A fixed order, so that equal hosts get equal sums.
	names := slices.Sorted(maps.Keys(req.Image.Properties))
	return &term{
		key: "image_props_weight_multiplier", multiplier: o.ImageProps,
		values: each(func(h *model.Host) float64 {
			sum, counts := 0.0, req.Neighbours[h.Name]
			for _, name := range names {
				ratio := 1.0
				if len(o.ImagePropRatios) > 0 {
					ratio = o.ImagePropRatios[name]
				}
				sum += float64(ratio * float64(counts[name]))
			}
			return sum
		}),
	}
}
