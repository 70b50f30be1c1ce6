package live

import (
	"context"
	"time"

	"nova-crossfill/internal/core/model"
)

const releaseInterval = 30 * time.Second

func (v *View) noticeUpgrade(ctx context.Context) {
	if err := v.followRelease(ctx); err != nil && ctx.Err() == nil {
		v.Log.Warnf("Keeping the rules of nova %s: %v", v.Rules().Release, err)
	}
}

// followRelease makes the rules those of the release that the conductors run.
func (v *View) followRelease(ctx context.Context) error {
	release, version, known := v.Options.Release, 0, true
	if release == 0 {
		var err error
		if version, err = v.DB.ServiceVersion(ctx); err != nil {
			return err
		}
		if release, known = model.ReleaseOf(version); version == 0 {
			release, known = model.Newest, true
		}
	}
	if warned := v.unknownVersion.Load(); !known && warned != int64(version) {
		v.unknownVersion.Store(int64(version))
		v.Log.Warnf("nova's service version %d is not one that crossfill knows; scheduling as %s does", version, release)
	}
	before := v.Rules()
	if before != nil && before.Release == release {
		return nil
	}
	rules, err := v.Options.Rules(release, v.Site.Roster())
	if err != nil {
		return err
	}
	rules.Pipeline.Site = v.Site.Rules()
	v.rules.Store(rules)
	if before != nil {
		v.Log.Infof("nova has changed from %s to %s, and so have the scheduling rules", before.Release, release)
	}
	return nil
}
