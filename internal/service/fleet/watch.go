package fleet

import (
	"context"
	"sync"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/service/pause"
)

const (
	// A database is polled every second, or as much more slowly as keeps it idle for 49 parts in 50.
	leastPollPause = time.Second
	mostPollPause  = 10 * time.Second
	pollIdleness   = 50

	duePause   = 100 * time.Millisecond
	sweepEvery = time.Minute
)

// Reload reads the cells, aggregates and hosts afresh. Concurrent callers share
// the work. A cell that does not answer is no error: its hosts are set aside.
func (f *Fleet) Reload(ctx context.Context) error {
	return f.share("rows", "", func() error {
		if err := f.readTopology(ctx); err != nil {
			return err
		}
		var cells sync.WaitGroup
		for _, uuid := range f.cellUUIDs() {
			cells.Go(func() { f.readRows(ctx, uuid, nil) })
		}
		cells.Wait()
		return nil
	})
}

// Load fills the fleet from the databases and from Placement.
func (f *Fleet) Load(ctx context.Context) error {
	if err := f.Reload(ctx); err != nil {
		return err
	}
	for _, uuid := range f.cellUUIDs() {
		f.readBuilds(ctx, uuid)
	}
	return f.readAll(ctx)
}

func (f *Fleet) readTopology(ctx context.Context) error {
	if err := f.readCells(ctx); err != nil {
		return err
	}
	needs, err := f.nova.Needs(ctx)
	if err != nil {
		return err
	}
	needs.ScarceTraits = f.options.ScarceTraits
	f.mu.Lock()
	f.census.SetNeeds(needs)
	f.mu.Unlock()
	if err := f.ReloadAggregates(ctx); err != nil {
		return err
	}
	return f.readRecruits(ctx)
}

// CatchUp sees the hosts of a cell that were disabled or enabled a moment ago, as far as it can.
func (f *Fleet) CatchUp(ctx context.Context, cellUUID string) {
	if _, up := f.Cell(cellUUID); !up {
		return
	}
	err := f.share("services", cellUUID, func() error {
		f.readRows(ctx, cellUUID, nil)
		var enabled []string
		for _, h := range f.State().Hosts {
			if time.Since(h.EnabledAt) < secondLook && h.Traits.Has(model.DisabledTrait) {
				enabled = append(enabled, h.UUID)
			}
		}
		return f.Refresh(ctx, enabled)
	})
	if err != nil {
		f.log.Debugf("Going on with what is known of the hosts that were just enabled: %v", err)
	}
}

// Watch keeps the fleet fresh until the context ends.
func (f *Fleet) Watch(ctx context.Context) {
	// Requests share these reads, and go on after the watch has been told to stop.
	reads := context.WithoutCancel(ctx)
	steady := func(time.Duration) time.Duration { return duePause }
	go f.repeat(ctx, "Placement's usage", steady, func() error { return f.readDue(reads) })
	go f.repeat(ctx, "Placement's providers", f.sweepPause, func() error { return f.sweep(reads) })
	f.repeat(ctx, "nova's cells and aggregates", pollPause, func() error {
		err := f.readTopology(reads)
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, c := range f.cells {
			if !c.watched {
				c.watched = true
				go f.watchCell(ctx, c.UUID, c)
			}
		}
		return err
	})
}

// watchCell has a goroutine to itself, so that a cell that hangs delays no other.
func (f *Fleet) watchCell(ctx context.Context, uuid string, c *cell) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	down := false
	rest := func(took time.Duration) time.Duration {
		if down {
			return leastPollPause
		}
		return pollPause(took)
	}
	f.repeat(ctx, "a cell", rest, func() error {
		f.readRows(ctx, uuid, nil)
		f.readBuilds(ctx, uuid)
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.cells[uuid] != c {
			stop()
		}
		down = c.down != ""
		return nil
	})
}

// sweepPause is short until the whole fleet has been read.
func (f *Fleet) sweepPause(time.Duration) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.listed {
		return leastPollPause
	}
	return sweepEvery
}

func pollPause(took time.Duration) time.Duration {
	return min(max(took*pollIdleness, leastPollPause), mostPollPause)
}

// repeat pauses and reads in turn, and logs when reading starts to fail. rest is told how long a read took.
func (f *Fleet) repeat(ctx context.Context, what string, rest func(time.Duration) time.Duration, read func() error) {
	wait, failing := rest(0), false
	for pause.For(ctx, wait) {
		began := time.Now()
		err := read()
		wait = rest(time.Since(began))
		if err != nil {
			wait = leastPollPause
		}
		if err != nil && !failing && ctx.Err() == nil {
			f.log.Warnf("Cannot read %s, and will keep trying: %v", what, err)
		}
		failing = err != nil
	}
}
