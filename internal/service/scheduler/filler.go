package scheduler

import (
	"context"
	"slices"
	"sync"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/core/whatif"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/service/fleet"
)

// Filler prepares a draft of one server, with which a supposed cloud can then be filled.
func (s *Service) Filler(ctx context.Context, draft *object.Draft) (whatif.Flavor, error) {
	t, err := s.draftTask(draft)
	if err != nil {
		return whatif.Flavor{}, err
	}
	in, err := s.placer.Input(ctx, &t.job, true)
	return whatif.Flavor{Request: in.Request, Pipeline: t.rules.Pipeline, Offered: in.Offered}, err
}

// ReadForQuestion follows Load. Placement cannot say what a copied host or one with another ratio could take,
// so it reads all of such a host's providers whole.
func (s *Service) ReadForQuestion(ctx context.Context, q whatif.Question) (whatif.Unreserved, error) {
	var hosts, providers []string
	for _, h := range s.Hosts() {
		if len(q.Ratios) > 0 || slices.Contains(q.Models(), h.Name) {
			hosts = append(hosts, h.UUID)
		}
	}
	if err := s.fleet.Refresh(ctx, hosts); err != nil || len(q.Ratios) == 0 {
		return nil, err
	}
	state := s.fleet.State()
	for _, h := range state.Hosts {
		for _, p := range h.Providers() {
			if !p.Capacity.With(model.Bandwidth, 0).IsZero() {
				providers = append(providers, p.UUID)
			}
		}
	}
	for _, pool := range state.Pools {
		providers = append(providers, pool.UUID)
	}
	var mu sync.Mutex
	unreserved := whatif.Unreserved{}
	return unreserved, fleet.InParallel(providers, func(uuid string) error {
		amounts, err := s.Placement.Unreserved(ctx, uuid)
		mu.Lock()
		defer mu.Unlock()
		unreserved[uuid] = amounts
		return err
	})
}

// ReadForFilling returns the cloud, and apart from it the bare metal, whose servers cannot move.
// Only if some are to move does it read what each server holds and asks for.
func (s *Service) ReadForFilling(ctx context.Context, withGuests bool) (c *moves.Cloud, bareMetal []*model.Host, err error) {
	if withGuests {
		c, err = s.ReadForMoves(ctx)
	} else {
		// The reads before this one can take longer than a heartbeat counts.
		err = s.fleet.Reload(ctx)
		c = &moves.Cloud{State: s.fleet.State(), Now: time.Now()}
		c.Hosts = slices.DeleteFunc(c.Hosts, isBareMetal)
	}
	return c, slices.DeleteFunc(s.Hosts(), func(h *model.Host) bool { return !isBareMetal(h) }), err
}

func isBareMetal(h *model.Host) bool { return h.Facts.HypervisorType == "ironic" }
