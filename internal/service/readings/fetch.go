package readings

import (
	"context"
	"maps"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"nova-crossfill/internal/core/load"
	"nova-crossfill/internal/service/prom"
)

const (
	// By default Prometheus allows a query 50 million samples, and a series 11,000 points.
	// The rest is room for the servers that have gone, and spares its memory.
	pointsPerQuery = 2_000_000
	stepsPerQuery  = 10_000
	queriesAtOnce  = 2
	// delayPoints bounds how far back the delay is read, since it has a series for each vCPU.
	delayPoints = 1_000_000
)

// Busy is what was read for a run of steps.
type Busy struct {
	// Servers has the vCPUs that each wanted, oldest first, with NaN for no reading. It lacks a server with none.
	Servers map[string][]float32
	// Waited has the servers whose readings include the time that they waited for a thread.
	Waited map[string]bool
	// Sources are the metrics that were read.
	Sources []string
}

// Fetch reads the steps up to end, for the servers whose vCPUs are given by UUID. It keeps nothing.
func (r *Reader) Fetch(ctx context.Context, end time.Time, steps int, vcpus map[string]int64) (Busy, error) {
	sources, err := r.find(ctx, end, len(vcpus))
	if err != nil {
		return Busy{}, err
	}
	f := &fetch{Reader: r, steps: prom.Steps{Last: end, Every: load.Step, Count: steps}, vcpus: vcpus}
	all := Busy{Servers: map[string][]float32{}, Waited: map[string]bool{}}
	var unfit error
	for _, s := range sources {
		t, err := f.read(ctx, s)
		if err != nil {
			return Busy{}, err
		}
		if fault := t.fault(s); fault != nil {
			unfit = fault
			continue
		}
		all.add(s, t)
	}
	if len(all.Sources) == 0 {
		return Busy{}, unfit
	}
	return all, nil
}

func (b *Busy) add(s source, t *table) {
	b.Sources = append(b.Sources, s.metric)
	if s.delay != "" {
		b.Sources = append(b.Sources, s.waiting)
	}
	maps.Copy(b.Waited, t.waited)
	for uuid, busy := range t.rows {
		if other := b.Servers[uuid]; other != nil {
			keepHigher(busy, other)
		}
		b.Servers[uuid] = busy
	}
}

// fetch is one call of Fetch.
type fetch struct {
	*Reader
	steps prom.Steps
	vcpus map[string]int64
}

func (f *fetch) read(ctx context.Context, s source) (*table, error) {
	var names domains
	if s.waiting != "" {
		var err error
		names, err = f.readDomains(ctx, f.steps.At(0).Add(-load.MaxAge), f.steps.Last)
		if err != nil {
			return nil, err
		}
	}
	busy := newTable(s.exporter, names, f.vcpus, f.steps.Count)
	busy.least = leastBusy
	if err := f.fill(ctx, busy, s.busy, s.series); err != nil || s.delay == "" {
		return busy, err
	}
	steps := min(f.steps.Count, max(lateSteps, delayPoints/s.delaySeries))
	delay := newTable(s.exporter, names, f.vcpus, steps)
	err := f.fill(ctx, delay, s.delay, s.delaySeries)
	busy.addWaiting(delay)
	return busy, err
}

// fill asks for a part of the steps at a time.
func (f *fetch) fill(ctx context.Context, t *table, query string, series int) error {
	whole := f.steps
	whole.Count = t.steps
	size := min(stepsPerQuery, max(1, pointsPerQuery/max(1, series)))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(queriesAtOnce)
	for first := 0; first < t.steps; first += size {
		part := whole
		part.Count = min(size, t.steps-first)
		part.Last = whole.At(first + part.Count - 1)
		group.Go(func() error {
			return f.options.Prometheus.Range(ctx, query, part, func(labels model.LabelSet, values []float32) {
				t.take(labels, first, values)
			})
		})
	}
	return group.Wait()
}
