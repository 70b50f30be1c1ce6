package settings

import (
	"strconv"
	"strings"

	"nova-crossfill/filter"
	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy/pack"
	"nova-crossfill/internal/openstack/nova/conf"
	"nova-crossfill/internal/service/fleet"
	"nova-crossfill/internal/service/scheduler"
	"nova-crossfill/weigher"
)

// release reads [crossfill] nova_release, which is a name or a major version. It is 0 for auto.
func release(c *conf.Config) model.Release {
	s := c.Section("crossfill")
	text := s.String("nova_release", "auto")
	for r := model.Zed; r <= model.Newest; r++ {
		if strings.EqualFold(text, r.String()) || text == strconv.Itoa(int(r)) {
			return r
		}
	}
	if !strings.EqualFold(text, "auto") {
		s.Reject("nova_release", "%q is not auto, or a release from %s (%d) to %s (%d)", text, model.Zed, model.Zed, model.Newest, model.Newest)
	}
	return 0
}

// Rules reads how hosts are chosen under one release.
func Rules(c *conf.Config, release model.Release) (*scheduler.Rules, error) {
	s := c.Section("filter_scheduler")
	weighing := Weighers(c, release)
	pipeline := &decide.Pipeline{
		Policies:    Policies(c),
		SubsetSize:  s.Int("host_subset_size", 1, 1),
		ShuffleTies: s.Bool("shuffle_best_same_weighed_hosts", false),
	}
	if weighing.CrossFill != nil {
		pipeline.MultiCreate = pack.MultiCreate(weighing.CrossFill)
		pipeline.Leeway = weighing.CrossFill.Leeway()
	}
	if c.Section("crossfill").Bool("keep_spare", false) {
		pipeline.Spare = &decide.Spare{
			DefaultZone: c.Section("DEFAULT").String("default_availability_zone", "nova"), DownAfter: Filters(c, release).ServiceDownTime,
		}
	}
	var err error
	if pipeline.Filters, err = filter.New(Filters(c, release)); err != nil {
		s.Reject("enabled_filters", "%v", err)
	}
	if pipeline.Weighers, err = weigher.New(weighing); err != nil {
		s.Reject("weight_classes", "%v", err)
	}
	rules := &scheduler.Rules{
		Release:    release,
		Prefilters: prefilterChain(c, release),
		Pipeline:   pipeline,
		Fleet: fleet.Options{
			Ratios: Ratios(c, release), BandwidthMbps: int64(c.Section("crossfill").Int("bandwidth_mbps", 0, 0)), ScarceTraits: scarceTraits(c),
		},
		CrossFill:  weighing.CrossFill,
		Neighbours: weighing.ImageProps != 0,
	}
	return rules, c.Err()
}
