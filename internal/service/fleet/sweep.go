package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/placement"
)

// sweepRounds is the number of sweeps in which every host's usage is read once.
const sweepRounds = 15

func everyPool(model.Set) bool { return true }

// listAll brings the list of providers up to date.
func (f *Fleet) listAll(ctx context.Context) ([]placement.Listed, error) {
	began := f.begin()
	listing, err := f.placement.List(ctx, placement.Filter{})
	if err == nil {
		f.update(func(ed *edit) { ed.setListing(listing, slices.Collect(maps.Values(ed.providers)), began) })
	}
	return listing, err
}

// readAll reads the whole fleet in a few calls. That leaves out units, most aggregates, and hosts with no memory free.
func (f *Fleet) readAll(ctx context.Context) error {
	began := time.Now()
	listing, err := f.listAll(ctx)
	if err != nil {
		return err
	}
	anyMemory := model.Query{Groups: []model.ResourceGroup{{Resources: model.Resources{model.MemoryMB: 1}}}}
	summaries, err := f.summaries(ctx, anyMemory)
	if err != nil {
		return err
	}
	f.mu.Lock()
	f.noteTraits(summaries, listing)
	clear(f.listedAggregates)
	f.mu.Unlock()
	if err := f.readPools(ctx, everyPool); err != nil {
		return err
	}
	f.noteAllRead(listing, began)
	err = InParallel(f.withRatiosInDoubt(), func(uuid string) error {
		_, err := f.readInventory(ctx, uuid)
		return err
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listed = err == nil // or else the next sweep tries again
	return err
}

func (f *Fleet) noteAllRead(listing []placement.Listed, began time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for e := range f.due {
		if f.unread(e) {
			f.wasRead(e, began)
		}
	}
	for _, l := range listing {
		// Only a provider of which nothing older is known may take the generation: its units were not read.
		if p := f.providers[l.UUID]; p != nil && p.generation == noGeneration && p.MaxUnit == nil {
			p.generation = l.Generation
		}
	}
	f.readChanged(listing)
}

// withRatiosInDoubt returns the hosts whose real size cannot be told from a summary.
func (f *Fleet) withRatiosInDoubt() (uuids []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for uuid, e := range f.entries {
		root := f.providers[uuid]
		if root != nil && root.MaxUnit == nil && e.row.Facts.RatiosInDoubt(root.Capacity) {
			uuids = append(uuids, uuid)
		}
	}
	return uuids
}

// unread reports whether the host's provider is new to this process. The caller holds mu.
func (f *Fleet) unread(e *entry) bool {
	root := f.providers[e.row.UUID]
	return !e.next.again && (root == nil || root.generation == noGeneration)
}

// readChanged asks for a read of each host with a provider that has changed. The caller holds mu.
func (f *Fleet) readChanged(listing []placement.Listed) {
	for _, l := range listing {
		if p, e := f.providers[l.UUID], f.entries[l.Root]; p != nil && e != nil && p.generation != l.Generation {
			e.next.depth = wholeTree
			f.readLater(e, 0)
		}
	}
}

// sweep catches what nova's databases do not show: a provider changed by
// anyone else, and, slowly, an allocation deleted by hand.
func (f *Fleet) sweep(ctx context.Context) error {
	f.mu.Lock()
	listed := f.listed
	f.mu.Unlock()
	if !listed {
		return f.readAll(ctx)
	}
	listing, err := f.listAll(ctx)
	if err != nil {
		return err
	}
	f.mu.Lock()
	f.readChanged(listing)
	// No allocation can be deleted from a host that has none.
	empty := func(e *entry) bool { return f.state.Hosts[e.slot].Used.IsZero() }
	stalest := slices.DeleteFunc(slices.Collect(maps.Values(f.entries)), empty)
	slices.SortFunc(stalest, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.readAt, b.readAt), a.slot-b.slot) })
	for _, e := range stalest[:(len(stalest)+sweepRounds-1)/sweepRounds] {
		f.readLater(e, 0)
	}
	f.mu.Unlock()
	return f.readPools(ctx, everyPool)
}
