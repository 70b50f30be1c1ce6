package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"nova-crossfill/internal/core/candidates"
	"nova-crossfill/internal/core/model"
)

// Verdict is what fresh reads say of a hold.
type Verdict struct {
	// Stale is set if the decision must be made again.
	Stale bool
	// Barred has the hosts that must not be picked then, by UUID.
	Barred map[string]model.Reason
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
	fresh, err := h.fleet.nova.AggregatesOf(ctx, slices.Collect(maps.Keys(decidedOn)))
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
	rejects, err := h.pipeline.Rejecter(h.request, time.Now())
	if err != nil {
		return Verdict{}, err
	}
	verdict, hosts := Verdict{Barred: map[string]model.Reason{}}, map[string]*model.Host{}
	for i, pick := range h.Picks {
		host, later := hosts[pick.Host.UUID]
		if !later {
			host = h.before(i)
		}
		hosts[pick.Host.UUID] = nil
		if host == nil {
			verdict.Stale = true
		} else if reason := rejects(host, pick.Candidate); reason == "" {
			hosts[host.UUID] = host.With(pick.Server)
		} else if verdict.Stale = true; !later && reason != host.Aside {
			// A host may still take fewer servers, and its cell may come back.
			verdict.Barred[host.UUID] = reason
		}
	}
	return verdict, nil
}

// before returns a pick's host without its claim and the later ones, which were decided with it in view. It is nil if the host is gone.
func (h *Hold) before(pick int) *model.Host {
	f := h.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	e := f.entries[h.Picks[pick].Host.UUID]
	if e == nil || h.claims != nil && h.claims[pick].host != e {
		return nil
	}
	earlier, tree := *e, slices.Clone(f.trees[e.row.UUID])
	if at := slices.IndexFunc(e.claims, func(c *claim) bool { return c.server == h.Picks[pick].Server }); at >= 0 {
		earlier.claims = e.claims[:at]
		for i, p := range tree {
			tree[i] = new(*p)
			for _, c := range e.claims[at:] {
				tree[i].Used = tree[i].Used.Minus(c.server.On(p.UUID))
			}
		}
	}
	return earlier.host(tree)
}

// ConfirmProviders asks Placement for the traits and aggregates on which the picks rest. A claim checks neither.
func (h *Hold) ConfirmProviders(ctx context.Context) (Verdict, error) {
	var (
		mu    sync.Mutex
		fresh = map[read]model.Set{}
	)
	err := InParallel(h.grounds(), func(r read) error {
		get := h.fleet.readTraits
		if r.what == "aggregates" {
			get = h.fleet.readAggregates
		}
		set, err := get(ctx, r.of)
		mu.Lock()
		defer mu.Unlock()
		fresh[r] = set
		return err
	})
	if err != nil {
		return Verdict{}, err
	}
	renew := func(p *model.Provider) {
		if traits, ok := fresh[read{"traits", p.UUID}]; ok {
			p.Traits = traits
		}
		if aggregates, ok := fresh[read{"aggregates", p.UUID}]; ok {
			p.MemberOf = aggregates
		}
	}
	var pools model.Pools
	for _, pool := range h.pools {
		pool = new(*pool)
		if renew(pool); pool.Traits.Has(model.SharingTrait) {
			pools = append(pools, pool)
		}
	}
	finder, err := candidates.New(h.request)
	if err != nil {
		return Verdict{}, err
	}
	for _, pick := range h.Picks {
		host, tree := *pick.Host, slices.Clone(pick.Host.Providers())
		for i := range tree {
			renew(&tree[i])
		}
		if host.SetProviders(tree); finder.Explain(&host, pools, pick.Candidate.Allocations) == nil {
			return Verdict{Stale: true}, nil
		}
	}
	return Verdict{}, nil
}

// grounds lists the traits and aggregates that matter to the picks.
func (h *Hold) grounds() []read {
	var traits, aggregates bool
	for _, q := range h.request.Queries() {
		for _, g := range q.Groups {
			traits, aggregates = traits || len(g.Required)+len(g.Forbidden) > 0, aggregates || g.NamesAggregates()
		}
	}
	aggregates = aggregates || h.Pool() != ""
	reads := map[read]bool{}
	for _, pick := range h.Picks {
		for _, uuid := range append(slices.Concat(slices.Collect(maps.Values(pick.Candidate.Mappings))...), pick.Host.UUID) {
			if traits || uuid == pick.Host.UUID || h.pools.Find(uuid) != nil {
				reads[read{"traits", uuid}] = true
			}
			if aggregates {
				reads[read{"aggregates", uuid}] = true
			}
		}
	}
	return slices.Collect(maps.Keys(reads))
}

// ConfirmRoom follows a claim of these allocations, and returns a *model.NoRoomError if a provider is now overfull.
// When two claims race, Placement tries the loser again on the usage that it read before the winner's, and grants both.
func (f *Fleet) ConfirmRoom(ctx context.Context, picks []model.Pick) error {
	taken := map[string]model.Resources{}
	for _, pick := range picks {
		for uuid, amounts := range pick.Candidate.Allocations {
			taken[uuid] = taken[uuid].Plus(amounts)
		}
	}
	return InParallel(slices.Collect(maps.Keys(taken)), func(uuid string) error {
		used, err := f.readUsage(ctx, uuid)
		if err != nil || f.within(uuid, used, taken[uuid]) {
			return err
		}
		if _, err := f.readInventory(ctx, uuid); err != nil || f.within(uuid, used, taken[uuid]) {
			return err
		}
		return &model.NoRoomError{Detail: "racing claims overfilled provider " + uuid}
	})
}

// within reports whether the usage fits the provider, in the classes taken.
func (f *Fleet) within(uuid string, used, taken model.Resources) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for class := range taken.All() {
		if p := f.providers[uuid]; p == nil || used.Of(class) > p.Capacity.Of(class) {
			return false
		}
	}
	return true
}
