package scheduler

import (
	"cmp"
	"context"
	"time"

	"nova-crossfill/internal/model"
)

const releaseInterval = 30 * time.Second

// every repeats a duty until the context ends. An interval of 0 turns it off.
func every(ctx context.Context, interval time.Duration, duty func(context.Context)) {
	for interval > 0 && sleep(ctx, interval) {
		duty(ctx)
	}
}

func (s *Service) report(ctx context.Context) {
	if s.options.ReportInterval <= 0 {
		return
	}
	if err := s.DB.Report(ctx, s.options.Host, time.Now()); err != nil && ctx.Err() == nil {
		s.log.Warnf("Cannot report this service as up: %v", err)
	}
}

func (s *Service) discoverHosts(ctx context.Context) {
	if err := s.discoverIfFirst(ctx); err != nil && ctx.Err() == nil {
		s.log.Warnf("Cannot discover hosts: %v", err)
	}
}

func (s *Service) discoverIfFirst(ctx context.Context) error {
	first, err := s.DB.FirstScheduler(ctx, time.Now().Add(-s.options.ServiceDownTime))
	if err != nil || cmp.Or(first, s.options.Host) != s.options.Host {
		return err
	}
	cells, err := s.DB.Cells(ctx)
	for _, listed := range cells {
		cell, up := s.fleet.Cell(listed.UUID)
		if !up {
			continue
		}
		added, cellErr := s.DB.DiscoverHosts(ctx, cell, time.Now())
		if len(added) > 0 {
			s.log.Infof("Discovered %d new hosts in cell %s: %v", len(added), cell.Name, added)
		}
		err = cmp.Or(err, cellErr)
	}
	return err
}

func (s *Service) noticeUpgrade(ctx context.Context) {
	if err := s.followRelease(ctx); err != nil && ctx.Err() == nil {
		s.log.Warnf("Keeping the rules of nova %s: %v", s.rules.Load().Release, err)
	}
}

// followRelease makes the rules those of the release that the conductors run.
func (s *Service) followRelease(ctx context.Context) error {
	release, version, known := s.options.Release, 0, true
	if release == 0 {
		var err error
		if version, err = s.DB.ServiceVersion(ctx); err != nil {
			return err
		}
		if release, known = model.ReleaseOf(version); version == 0 {
			release, known = model.Newest, true
		}
	}
	if warned := s.unknownVersion.Load(); !known && warned != int64(version) {
		s.unknownVersion.Store(int64(version))
		s.log.Warnf("nova's service version %d is not one that crossfill knows; scheduling as %s does", version, release)
	}
	before := s.rules.Load()
	if before != nil && before.Release == release {
		return nil
	}
	rules, err := s.options.Rules(release)
	if err != nil {
		return err
	}
	s.rules.Store(rules)
	if before != nil {
		s.log.Infof("nova has changed from %s to %s, and so have the scheduling rules", before.Release, release)
	}
	return nil
}

// logPacking tells the operator how far packing will overcommit a host, since spreading seldom got there.
func (s *Service) logPacking() {
	packing := s.rules.Load().CrossFill
	if packing == nil {
		s.log.Info("Policy nova: hosts are weighed as the stock scheduler weighs them")
		return
	}
	reach := packing.Overcommit(s.fleet.Hosts())
	s.log.Infof("Policy crossfill: packing will overcommit a host up to %.2f times its CPUs, %.2f times its RAM and %.2f times its disk;"+
		" lower [crossfill] q or the allocation ratios to bound that", reach[model.VCPU], reach[model.MemoryMB], reach[model.DiskGB])
}
