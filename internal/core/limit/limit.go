// Package limit says how far a host may be filled before others are preferred: the paper's threshold q.
// Unless the operator sets a q, the limit follows from what the host really has.
package limit

import (
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// VCPUsPerThread is how far the default limit overcommits a host's CPUs.
const VCPUsPerThread = 2

// Of returns a host's limit in one class, whichever project asks.
func Of(o *option.CrossFill, h *model.Host, class model.Class) int64 {
	return under(o.QOf(class, h.Aggregates), h, class)
}

// under takes 0 for a q that is not set.
func under(q float64, h *model.Host, class model.Class) int64 {
	switch {
	case q > 0:
		return option.Limit(h.Capacity.Of(class), q)
	case class == model.VCPU && h.Use != nil && h.Threads() < h.Capacity.Of(class):
		left := max(0, VCPUsPerThread*(float64(h.Threads())-h.Use.Peak))
		return min(h.Capacity.Of(class), max(h.Threads(), h.Use.Proven+int64(left)))
	case class == model.VCPU:
		return min(h.Capacity.Of(class), VCPUsPerThread*h.SafeAmount(class))
	case class < model.Bandwidth:
		return h.SafeAmount(class)
	}
	return h.Capacity.Of(class)
}

// Spare is Of, less the room that the host keeps for groups other than this one, which may be nil.
func Spare(o *option.CrossFill, h *model.Host, class model.Class, group *model.Group) int64 {
	if o.Disabled[model.StepRoomToGrow] {
		return Of(o, h, class)
	}
	return max(0, Of(o, h, class)-h.Kept(class, group))
}

// Reach returns, for vCPUs, RAM and disk, the highest limit of any host as a multiple of what that host really has.
func Reach(o *option.CrossFill, hosts []*model.Host) (reach [model.Bandwidth]float64) {
	for _, h := range hosts {
		for class := range model.Bandwidth {
			if amount := h.SafeAmount(class); amount > 0 {
				reach[class] = max(reach[class], float64(Of(o, h, class))/float64(amount))
			}
		}
	}
	return reach
}
