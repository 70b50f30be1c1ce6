package limit

import (
	"math"

	"nova-crossfill/internal/core/load"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// slight is the part of a host's threads by which a peak may be overrated, to spare adding up two series.
const slight = 0.01

// history is what readings tell of the request's server.
type history struct {
	readings *load.Readings
	uuid     string
	// series is nil for a new server. proven counts the vCPUs that it stands for.
	series *load.Series
	proven int64
}

// recall follows the request, since a planner uses one for many servers.
func (l *Limits) recall(u *model.Use) {
	if len(l.req.Instances) != 1 || u.Readings == l.readings && l.req.Instances[0] == l.uuid {
		return
	}
	l.history = history{readings: u.Readings, uuid: l.req.Instances[0]}
	l.series = u.Readings.Of(l.uuid, l.vcpus)
	switch {
	case l.series == nil:
	case l.req.Resize || l.Starved && !l.series.HasWaiting():
		l.proven = l.series.Seen(l.vcpus)
	default:
		l.proven = l.series.Proven(l.vcpus)
	}
}

// Peak is the most that a host with readings would have had busy with the history of the request's server.
// Past the line at which the host is hot, it may be too low.
func (l *Limits) Peak(h *model.Host) float64 {
	u := h.Use
	l.recall(u)
	if l.series == nil {
		return u.Peak
	}
	least := u.Peak + l.series.Counted(u.PeakStep)
	most := u.Peak + l.series.Peak()
	switch threads := float64(h.Threads()); {
	case least > model.HotShare*threads:
		return least
	case most-least <= slight*threads:
		return most
	}
	return u.Sum.PeakWith(l.series)
}

// Heats reports whether the host has Peaked, or would with the request's server. Pinned CPUs add no heat.
func (l *Limits) Heats(h *model.Host) bool {
	return h.Use != nil && l.vcpus > 0 && l.Peak(h) > model.HotShare*float64(h.Threads())
}

// Counted is for a host with readings.
func (l *Limits) Counted(h *model.Host) *model.Counted {
	l.recall(h.Use)
	c := &model.Counted{Threads: h.Threads(), Peak: h.Use.Peak, PeakWith: h.Use.Peak, Unproven: h.Unproven()}
	if l.series != nil {
		c.PeakWith = h.Use.Sum.PeakWith(l.series)
	}
	c.Room = max(0, l.On(h)[model.VCPU]-h.Used.Of(model.VCPU))
	return c
}

// byUse gives the vCPUs with no history the blind limit, on the threads that the others leave.
func (l *Limits) byUse(h *model.Host, threads int64) int64 {
	left := float64(threads) - l.Peak(h)/model.HotShare
	proven := h.Use.Proven + l.proven
	limit := min(int64(math.Floor(VCPUsPerThread*left)), h.Capacity.Of(model.VCPU)-proven)
	if asked := l.vcpus - l.proven; asked > 0 {
		limit = l.amongProjects(h.Use.Unproven, h.Unproven(), asked, threads, limit)
	}
	return max(1, proven+limit, l.floor(threads))
}

// Expected is the host's vCPUs in use, with those that have a history counted by it: two for each that is busy.
func Expected(h *model.Host) int64 {
	if h.Use == nil {
		return h.Used.Of(model.VCPU)
	}
	return h.Unproven() + int64(VCPUsPerThread*h.Use.Peak)
}

// Ceiling is the highest that Of can be, whichever servers the host has.
func Ceiling(o *option.CrossFill, h *model.Host, class model.Class) int64 {
	if class == model.VCPU && h.Use != nil && o.QOf(class, h.Aggregates) == 0 {
		return h.Capacity.Of(class)
	}
	return Of(o, h, class)
}
