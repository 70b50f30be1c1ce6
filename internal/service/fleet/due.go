package fleet

import (
	"context"
	"maps"
	"slices"
	"time"
)

// nextRead is when, and how deeply, a host's provider is next read in the background.
type nextRead struct {
	at    time.Time
	depth depth
	// again asks for one more read a little later: a compute node writes its
	// row before it deletes the allocation, or reports the new inventory.
	again bool
}

const (
	secondLook = 3 * time.Second
	// claimRecheck finds the allocations that conductor deleted before any compute node heard of them.
	claimRecheck = 30 * time.Second
	// sweepRounds is the number of sweeps in which every host's usage is read once.
	sweepRounds = 15
)

// readSoon, readLater and wasRead need the mutex held.
func (f *Fleet) readSoon(e *entry, depth depth) {
	// Nobody has read a new host before, so there is no change to wait for.
	e.next = nextRead{at: time.Now(), depth: max(depth, e.next.depth), again: !e.stockAt.IsZero() || e.generation != 0}
	f.due[e] = struct{}{}
}

func (f *Fleet) readLater(e *entry, wait time.Duration) {
	if at := time.Now().Add(wait); e.next.at.IsZero() || at.Before(e.next.at) {
		e.next.at = at
		f.due[e] = struct{}{}
	}
}

func (f *Fleet) wasRead(e *entry, began time.Time) {
	switch {
	case e.next.at.After(began):
	case e.next.again:
		e.next.at, e.next.again = began.Add(secondLook), false
	default:
		e.next = nextRead{}
		delete(f.due, e)
		if len(e.claims) > 0 {
			f.readLater(e, claimRecheck)
		}
	}
}

// Touch asks for a host's usage to be read soon, by the host's name.
func (f *Fleet) Touch(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	first, _ := slices.BinarySearchFunc(f.hosts, name, compareName)
	// An Ironic service has thousands of nodes, whose rows tell which one changed.
	if first < len(f.hosts) && f.hosts[first].Name == name && (first+1 == len(f.hosts) || f.hosts[first+1].Name != name) {
		f.readLater(f.entries[f.hosts[first].UUID], 0)
	}
}

// readDue reads the hosts whose time has come, one at a time or all at once, whichever costs Placement less.
func (f *Fleet) readDue(ctx context.Context) error {
	now := time.Now()
	due := map[*entry]stockRead{}
	f.mu.Lock()
	for e := range f.due {
		if !e.next.at.After(now) {
			read := stockRead{e.row.UUID, e.next.depth}
			if e.stock.Capacity.IsZero() {
				read.depth = wholeProvider
			}
			due[e] = read
		}
	}
	unread := 0
	for e := range due {
		if e.stockAt.IsZero() && e.generation == 0 {
			unread++
		}
	}
	// One host's calls cost about as much as sixty hosts' summaries.
	inBulk := unread > max(10, len(f.hosts)/60)
	f.mu.Unlock()

	if inBulk {
		return f.readAllStock(ctx)
	}
	for e, read := range due {
		began := time.Now()
		if err := f.readStock(ctx, read.uuid, read.depth); err != nil {
			return err
		}
		f.mu.Lock()
		f.wasRead(e, began)
		f.mu.Unlock()
	}
	return nil
}

// sweep catches what nova's databases do not show: a provider changed by
// anyone else, and, slowly, an allocation deleted by hand.
func (f *Fleet) sweep(ctx context.Context) error {
	generations, err := f.readGenerations(ctx)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	stalest := slices.SortedFunc(maps.Values(f.entries), func(a, b *entry) int { return a.stockAt.Compare(b.stockAt) })
	for i, e := range stalest {
		if generations[e.row.UUID] != e.generation {
			e.next.depth = wholeProvider
		} else if i*sweepRounds >= len(stalest) {
			continue
		}
		f.readLater(e, 0)
	}
	return nil
}
