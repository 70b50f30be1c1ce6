package fleet

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/placement"
)

// depth is how much of a provider is read.
type depth int

const (
	usageOnly     depth = iota // one call
	wholeProvider              // three: inventory and traits too
)

type stockRead struct {
	uuid  string
	depth depth
}

// parallelReads bounds the calls that one request has open with Placement.
const parallelReads = 4

func inParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	failed := make(chan struct{}, len(items))
	for _, item := range items {
		group.Go(func() error {
			// Each call to an absent Placement takes seconds to fail.
			if len(failed) > 0 {
				return nil
			}
			err := do(item)
			if err != nil {
				failed <- struct{}{}
			}
			return err
		})
	}
	return group.Wait()
}

// Refresh reads the hosts' providers afresh.
func (f *Fleet) Refresh(ctx context.Context, uuids []string) error {
	return inParallel(uuids, func(uuid string) error { return f.readStock(ctx, uuid, wholeProvider) })
}

func (f *Fleet) readStock(ctx context.Context, uuid string, depth depth) error {
	_, err := f.stockReads.Do(stockRead{uuid, depth}, func() (struct{}, error) {
		var (
			inventory  model.Stock
			generation int64
			traits     model.Traits
		)
		began := time.Now()
		consumers, err := f.placement.Consumers(ctx, uuid)
		if err == nil && depth == wholeProvider {
			if inventory, generation, err = f.placement.Inventory(ctx, uuid); err == nil {
				traits, err = f.placement.Traits(ctx, uuid)
			}
		}
		gone := placement.IsNotFound(err)
		if err != nil && !gone {
			return struct{}{}, err
		}
		f.update(uuid, func(e *entry) {
			if depth == wholeProvider || gone {
				e.stock.Capacity, e.stock.MaxUnit, e.traits, e.generation = inventory.Capacity, inventory.MaxUnit, traits, generation
			}
			e.setConsumers(consumers, began)
			if len(e.claims) > 0 {
				f.readLater(e, claimRecheck)
			}
		})
		return struct{}{}, nil
	})
	return err
}

func (f *Fleet) update(uuid string, change func(*entry)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e := f.entries[uuid]; e != nil {
		change(e)
		f.publish(e)
	}
}

// readTraits returns a provider's traits as they are now; none if it is gone.
func (f *Fleet) readTraits(ctx context.Context, uuid string) (model.Traits, error) {
	return f.traitReads.Do(uuid, func() (model.Traits, error) {
		traits, err := f.placement.Traits(ctx, uuid)
		if err != nil && !placement.IsNotFound(err) {
			return traits, err
		}
		if known := f.Host(uuid); known != nil && known.Traits != traits {
			f.update(uuid, func(e *entry) { e.traits = traits })
		}
		return traits, nil
	})
}

// Offers asks Placement for candidates, and learns the stock of every host among them.
// The result is shared with concurrent callers of the same query.
func (f *Fleet) Offers(ctx context.Context, q model.Query, limit int) (*model.Offers, error) {
	return f.offerReads.Do(placement.Encode(q, limit).Encode(), func() (*model.Offers, error) {
		began := time.Now()
		offers, err := f.placement.Candidates(ctx, q, limit)
		if err != nil {
			return nil, err
		}
		return offers, f.absorb(ctx, offers.Providers, began)
	})
}

func (f *Fleet) absorb(ctx context.Context, providers map[string]model.Provider, began time.Time) error {
	var unsure []string
	f.mu.Lock()
	for uuid, p := range providers {
		if e := f.entries[uuid]; e != nil {
			if !e.setSummary(p, began) {
				unsure = append(unsure, uuid)
			}
			f.publish(e)
		}
	}
	f.mu.Unlock()
	return inParallel(unsure, func(uuid string) error { return f.readStock(ctx, uuid, usageOnly) })
}

// readAllStock reads the whole fleet's stock in three calls.
func (f *Fleet) readAllStock(ctx context.Context) error {
	began := time.Now()
	generations, err := f.readGenerations(ctx)
	if err != nil {
		return err
	}
	providers, err := f.placement.WithRoom(ctx)
	if err != nil {
		return err
	}
	f.mu.Lock()
	for uuid, e := range f.entries {
		// A host that is left out has no memory free. That is news only if it had some.
		if _, listed := providers[uuid]; listed || e.stock.Used.Of(model.MemoryMB) >= e.stock.Capacity.Of(model.MemoryMB) {
			e.generation = generations[uuid]
			f.wasRead(e, began)
		} else {
			f.readSoon(e, wholeProvider)
		}
	}
	f.mu.Unlock()
	return f.absorb(ctx, providers, began)
}

func (f *Fleet) readGenerations(ctx context.Context) (map[string]int64, error) {
	sharing, err := f.placement.HasSharing(ctx)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	f.listed, f.sharing = true, sharing
	f.mu.Unlock()
	return f.placement.Generations(ctx)
}
