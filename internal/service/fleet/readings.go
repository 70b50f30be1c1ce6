package fleet

import (
	"maps"
	"slices"
	"time"

	"nova-crossfill/internal/core/load"
)

// SetReadings gives every host the servers' load, or takes it away if it is nil or too old.
func (f *Fleet) SetReadings(r *load.Readings) {
	r = r.Fresh(time.Now())
	f.mu.Lock()
	var entries []*entry
	if r != f.readings {
		entries = slices.Collect(maps.Values(f.entries))
	}
	f.readings = r
	f.mu.Unlock()
	// A host at a time, so that no request waits for the whole fleet.
	for _, e := range entries {
		f.mu.Lock()
		e.setReadings(f.readings)
		f.publish(e)
		f.mu.Unlock()
	}
}

func (e *entry) setReadings(r *load.Readings) { e.row = *e.row.WithReadings(r, time.Now()) }
