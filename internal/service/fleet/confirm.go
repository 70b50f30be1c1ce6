package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/placement"
)

// Verdict is what fresh reads say of a hold.
type Verdict struct {
	// Stale is set if the decision must be made again.
	Stale bool
	// Barred has the hosts that must not be picked then, by UUID.
	Barred map[string]model.Reason
}

func (v *Verdict) bar(uuid string, reason model.Reason) {
	if reason == "" {
		return
	}
	if v.Barred == nil {
		v.Barred = map[string]model.Reason{}
	}
	v.Stale, v.Barred[uuid] = true, reason
}

// ConfirmRows reads the picked hosts' service, node and aggregates afresh, and runs the filters on them again.
func (h *Hold) ConfirmRows(ctx context.Context) (Verdict, error) {
	byCell, decidedOn := map[string][]string{}, map[string]*model.Membership{}
	for _, pick := range h.Picks {
		if host := pick.Host; !slices.Contains(byCell[host.Cell], host.UUID) {
			byCell[host.Cell] = append(byCell[host.Cell], host.UUID)
			decidedOn[host.Name] = host.Aggregates
		}
	}
	var cells sync.WaitGroup
	for cell, uuids := range byCell {
		cells.Go(func() { h.fleet.readRows(ctx, cell, uuids) })
	}
	fresh, err := h.fleet.db.AggregatesOf(ctx, slices.Collect(maps.Keys(decidedOn)))
	cells.Wait()
	if err != nil {
		return Verdict{}, err
	}
	for host, membership := range decidedOn {
		if !sameAggregates(membership.All(), fresh[host]) {
			return Verdict{Stale: true}, h.fleet.ReloadAggregates(ctx)
		}
	}
	return h.recheck()
}

func (h *Hold) recheck() (Verdict, error) {
	h.fleet.mu.Lock()
	defer h.fleet.mu.Unlock()
	var verdict Verdict
	for e, claims := range h.claims {
		if h.fleet.entries[e.row.UUID] != e {
			verdict.Stale = true
			continue
		}
		// Claims made since were decided with these in view, and must not count against them.
		earlier := *e
		if i := slices.Index(e.claims, claims[0].claim); i >= 0 {
			earlier.claims = e.claims[:i]
			for _, later := range e.claims[i:] {
				earlier.stock.Used = earlier.stock.Used.Minus(later.amounts)
			}
		}
		host := earlier.host()
		for i, c := range claims {
			reason, err := h.pipeline.Recheck(h.request, host, c.candidate, time.Now())
			switch {
			case err != nil:
				return verdict, err
			case reason == "":
				host = c.consume(host)
				continue
			case i == 0 && reason != e.cell.down:
				verdict.bar(host.UUID, reason)
			}
			// The host may still take fewer servers, and its cell may come back.
			verdict.Stale = true
			break
		}
	}
	return verdict, nil
}

// ConfirmProviders asks Placement whether the picked hosts have the traits and
// aggregates that a flat request needs.
func (h *Hold) ConfirmProviders(ctx context.Context) (Verdict, error) {
	var (
		mu      sync.Mutex
		verdict Verdict
	)
	group := h.request.Query.Unsuffixed()
	err := inParallel(h.HostUUIDs(), func(uuid string) error {
		traits, err := h.fleet.readTraits(ctx, uuid)
		if err != nil {
			return err
		}
		reason := h.request.Query.RejectsTraits(traits)
		if reason == "" && group.NamesAggregates() {
			aggregates, err := h.fleet.placement.Aggregates(ctx, uuid)
			if err != nil && !placement.IsNotFound(err) {
				return err
			}
			reason = group.RejectsAggregates(func(uuid string) bool { return slices.Contains(aggregates, uuid) })
		}
		mu.Lock()
		defer mu.Unlock()
		verdict.bar(uuid, reason)
		return nil
	})
	return verdict, err
}

// ConfirmRoom follows the claim, and returns placement.ErrNoRoom if a provider is now overfull.
// When two claims race, Placement tries the loser again on the usage that it read before the winner's, and grants both.
func (h *Hold) ConfirmRoom(ctx context.Context) error {
	taken := map[string]model.Resources{}
	for _, pick := range h.Picks {
		maps.Copy(taken, pick.Candidate.Allocations)
	}
	return inParallel(slices.Collect(maps.Keys(taken)), func(uuid string) error {
		used, err := h.fleet.usageReads.Do(uuid, func() (model.Resources, error) { return h.fleet.placement.Usage(ctx, uuid) })
		if err != nil {
			return err
		}
		within := func(capacity model.Resources) bool {
			for class := range taken[uuid].All() {
				if used.Of(class) > capacity.Of(class) {
					return false
				}
			}
			return true
		}
		if host := h.fleet.Host(uuid); host != nil && within(host.Capacity) {
			return nil
		}
		stock, _, err := h.fleet.placement.Inventory(ctx, uuid)
		if err == nil && !within(stock.Capacity) {
			return fmt.Errorf("%w: racing claims overfilled provider %s", placement.ErrNoRoom, uuid)
		}
		return err
	})
}
