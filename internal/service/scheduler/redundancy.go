package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/core/option"
	"nova-crossfill/internal/core/site"
	"nova-crossfill/internal/service/metrics"
)

// ReadForMoves reads the cloud afresh, with what each server holds. It makes a call for each provider in use.
func (s *Service) ReadForMoves(ctx context.Context) (*moves.Cloud, error) {
	if err := s.Load(ctx); err != nil {
		return nil, err
	}
	if err := s.fleet.ReadAllocations(ctx); err != nil {
		return nil, err
	}
	// That can take longer than a heartbeat counts.
	if err := s.fleet.Reload(ctx); err != nil {
		return nil, err
	}
	return s.Movable(ctx)
}

// Movable returns the cloud in memory, with what its servers would ask for. It leaves out bare metal.
func (s *Service) Movable(ctx context.Context) (c *moves.Cloud, err error) {
	if down := s.CellsDown(); len(down) > 0 {
		return nil, fmt.Errorf("a plan needs every cell, and these do not answer: %s", strings.Join(down, ", "))
	}
	rules := s.rules.Load()
	c = &moves.Cloud{
		State: s.fleet.State(), Filters: rules.Pipeline.Filters, Site: site.NewLatch(rules.Pipeline.Site),
		Packing:     cmp.Or(rules.CrossFill, option.DefaultCrossFill()),
		DefaultZone: s.options.DefaultZone, DownAfter: s.options.ServiceDownTime, AnyVersion: s.options.AnyHypervisorVersion, Now: time.Now(),
	}
	c.Hosts = slices.DeleteFunc(c.Hosts, func(h *model.Host) bool { return h.Facts.HypervisorType == "ironic" || h.Name == "" })
	cloud := onceEach{lookups{s}, sync.OnceValues(func() ([]model.Aggregate, error) { return s.DB.Aggregates(ctx) })}
	s.residents.KeepSpecs = rules.Pipeline.Waits
	c.Guests, err = s.residents.Guests(ctx, c.Hosts, rules.Release, func(req *model.Request) error { return rules.Prefilters.Apply(ctx, req, cloud) })
	return c, err
}

// onceEach reads the aggregates once for many requests.
type onceEach struct {
	lookups
	aggregates func() ([]model.Aggregate, error)
}

func (o onceEach) Aggregates(context.Context) ([]model.Aggregate, error) { return o.aggregates() }

// watchRedundancy keeps the gauges of redundancy until the context ends.
func (s *Service) watchRedundancy(ctx context.Context) {
	if s.options.MetricsAddress != "" && s.options.RedundancyInterval > 0 {
		s.measureRedundancy(ctx)
		every(ctx, s.options.RedundancyInterval, s.measureRedundancy)
	}
}

func (s *Service) measureRedundancy(ctx context.Context) {
	r, err := s.countUnsafe(ctx)
	if s.redundancy.Store(r); err != nil && ctx.Err() == nil {
		s.log.Warnf("Cannot tell whether the cloud would survive a host's loss: %v", err)
	}
}

// countUnsafe returns nil if the counts cannot be known.
func (s *Service) countUnsafe(ctx context.Context) (*metrics.Redundancy, error) {
	c, err := s.Movable(ctx)
	if err != nil || !s.Placement.Up() {
		return nil, err
	}
	hosts, zones := c.Redundancy()
	if err := c.Site.Failure(); err != nil {
		return nil, err
	}
	var r metrics.Redundancy
	for _, loss := range hosts {
		r.UnsafeHosts, r.StuckServers = r.UnsafeHosts+min(1, len(loss.Unplaced)), r.StuckServers+len(loss.Stuck)
	}
	for _, loss := range zones {
		r.UnsafeZones += min(1, len(loss.Unplaced))
	}
	return &r, nil
}
