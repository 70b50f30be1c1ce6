package scheduler

import (
	"context"
	"time"

	"nova-crossfill/internal/core/model"
)

const releaseInterval = 30 * time.Second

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
	rules, err := s.options.Rules(release, s.Site.Roster())
	if err != nil {
		return err
	}
	rules.Pipeline.Site = s.Site.Rules()
	s.rules.Store(rules)
	if before != nil {
		s.log.Infof("nova has changed from %s to %s, and so have the scheduling rules", before.Release, release)
	}
	return nil
}
