// Package readings reads from Prometheus how busy each server has been. An unsound reading is no reading.
package readings

import (
	"context"
	"maps"
	"sync/atomic"
	"time"

	"nova-crossfill/internal/core/load"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/service/prom"
)

const (
	// lateSteps are read again each time, since samples can reach Prometheus late.
	lateSteps = int(load.MaxAge / load.Step)
	// firstPause follows a failure, and doubles with each further one up to a step.
	firstPause = 10 * time.Second
)

// Options are from nova.conf.
type Options struct {
	Prometheus *prom.Client
	// Query is the site's own, or empty for the known exporters. Its Label has the server's UUID.
	Query, Label string
}

// Health is how the last read went. All but Err is from the last one that worked.
type Health struct {
	Err error
	// Readings is nil, and ReadAt zero, if no read has worked.
	Readings *load.Readings
	ReadAt   time.Time
	// Sources are the metrics that were read.
	Sources []string
	// Servers counts those that were asked about, and Known those with readings.
	Servers, Known int
	// Span is how far back the longest history goes.
	Span time.Duration
	// Lapsed has the servers that had readings in the window, and now have none.
	Lapsed map[string]bool
}

// Reader keeps the window of readings up to date. Update is for one goroutine.
type Reader struct {
	options Options
	health  atomic.Pointer[Health]

	// histories outlast a server's time off a host or without an exporter, so that it comes back with its past.
	histories map[string]history
	due       time.Time
	pause     time.Duration
}

// New returns a reader that has yet to read.
func New(options Options) *Reader {
	r := &Reader{options: options, histories: map[string]history{}}
	r.health.Store(&Health{})
	return r
}

// Health never waits.
func (r *Reader) Health() Health { return *r.health.Load() }

// Update reads the whole window the first time, and then the steps that are new. It asks nothing if there are none,
// or soon after a failure.
func (r *Reader) Update(ctx context.Context, hosts []*model.Host, now time.Time) {
	if now.Before(r.due) {
		return
	}
	began := time.Now()
	health, err := r.read(ctx, hosts, now.Truncate(time.Second))
	if err == nil {
		r.pause = 0
		r.due = health.Readings.End.Add(load.Step)
	} else {
		health = r.Health()
		health.Err = err
		r.pause = min(max(firstPause, 2*r.pause), load.Step)
		r.due = now.Add(time.Since(began) + r.pause)
	}
	r.health.Store(&health)
}

func (r *Reader) read(ctx context.Context, hosts []*model.Host, now time.Time) (Health, error) {
	vcpus := map[string]int64{}
	missed := 0
	for _, h := range hosts {
		for _, s := range h.Servers {
			vcpus[s.UUID] = s.Flavor.VCPUs
			if _, asked := r.histories[s.UUID]; !asked && now.Sub(s.Created) > load.MaxAge {
				missed++
			}
		}
	}
	end := now
	steps := load.Steps
	if last := r.Health().Readings; last != nil {
		passed := now.Sub(last.End) / load.Step
		end = last.End.Add(passed * load.Step)
		// Many old servers that are new here are those of a cell that did not answer.
		if missed <= len(vcpus)/20 {
			steps = min(load.Steps, int(passed)+lateSteps)
		}
	}
	busy, err := r.Fetch(ctx, end, steps, vcpus)
	if err != nil {
		return Health{}, err
	}
	health := r.slide(end, vcpus, busy)
	health.ReadAt = now
	health.Sources = busy.Sources
	return health, nil
}

// slide puts the new steps at the end of each server's history.
func (r *Reader) slide(end time.Time, vcpus map[string]int64, busy Busy) Health {
	readings := &load.Readings{End: end, Servers: make(map[string]*load.Series, len(vcpus))}
	health := Health{Readings: readings, Servers: len(vcpus), Lapsed: map[string]bool{}}
	maps.DeleteFunc(r.histories, func(uuid string, h history) bool {
		return vcpus[uuid] == 0 && end.Sub(h.end) >= load.Window
	})
	window := make([]float32, load.Steps)
	for uuid := range vcpus {
		past := r.histories[uuid]
		past.copyTo(window, end)
		overlay(window, busy.Servers[uuid])
		var waiting []float32
		if busy.Waited[uuid] {
			waiting = []float32{0} // The window has it already, and the series must know that.
		}
		series := load.NewSeries(window, waiting)
		if series == nil {
			r.histories[uuid] = lastGood(window, end)
		} else {
			r.histories[uuid] = history{series, end}
		}
		delete(busy.Servers, uuid) // The first read of a large cloud is the largest thing in memory.
		switch {
		case series != nil && series.Plausible(vcpus[uuid]):
			readings.Servers[uuid] = series
			health.Known++
			health.Span = max(health.Span, series.Span())
		case r.histories[uuid].series != nil:
			health.Lapsed[uuid] = true
		}
	}
	return health
}
