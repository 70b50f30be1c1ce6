package weigher

import (
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// crossCell prefers the source cell in a move that may leave it.
func crossCell(o *option.Weighers, req *model.Request) *term {
	cell := req.Destination.Cell
	if cell == "" || !req.Destination.CrossCell {
		return nil
	}
	return &term{
		key: "cross_cell_move_weight_multiplier", multiplier: o.CrossCell,
		values: each(func(h *model.Host) float64 {
			if h.Cell == cell {
				return 1
			}
			return -1
		}),
	}
}

func cellAsStep(o *order, _ *option.Weighers, t *term) bool {
	sign := t.signs()
	o.add(model.StepCell, func(h *model.Host, _ model.Resources) int32 {
		return sign(h.Aggregates) * oneIf(h.Cell != o.req.Destination.Cell)
	})
	return true
}
