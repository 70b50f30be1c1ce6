package scheduler

import (
	"context"
	"slices"

	"nova-crossfill/internal/service/live"
	"nova-crossfill/internal/service/metrics"
)

// watchRedundancy keeps the gauges of redundancy until the context ends.
func (s *Service) watchRedundancy(ctx context.Context) {
	if s.options.MetricsAddress != "" && s.options.RedundancyInterval > 0 {
		s.measureRedundancy(ctx)
		live.Every(ctx, s.options.RedundancyInterval, s.measureRedundancy)
	}
}

func (s *Service) measureRedundancy(ctx context.Context) {
	r, err := s.countUnsafe(ctx)
	if s.Redundancy.Store(r); err != nil && ctx.Err() == nil {
		s.Log.Warnf("Cannot tell whether the cloud would survive a host's loss: %v", err)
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
	dead := c.Dead()
	for _, loss := range hosts {
		if len(loss.Unplaced) > 0 || slices.Contains(dead, loss.Name) {
			r.UnsafeHosts++
		}
		r.StuckServers += len(loss.Stuck)
	}
	for _, loss := range zones {
		r.UnsafeZones += min(1, len(loss.Unplaced))
	}
	return &r, nil
}
