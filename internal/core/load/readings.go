package load

import "time"

// Readings is the series of a whole cloud. It must not change once a host has it. A nil one has no readings.
type Readings struct {
	// End is when the last step ended.
	End time.Time
	// Servers goes by UUID. A nil series is the same as none.
	Servers map[string]*Series
}

// Fresh returns the readings, or nil if they are too old to go by, or there are none.
func (r *Readings) Fresh(now time.Time) *Readings {
	if r == nil || len(r.Servers) == 0 || now.Sub(r.End) > MaxAge {
		return nil
	}
	return r
}

// Of returns nil unless the server has readings that one with so many vCPUs can have.
func (r *Readings) Of(uuid string, vcpus int64) *Series {
	if r == nil || vcpus == 0 {
		return nil
	}
	if s := r.Servers[uuid]; s != nil && s.Plausible(vcpus) {
		return s
	}
	return nil
}
