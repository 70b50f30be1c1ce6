package live

import (
	"time"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
	"nova-crossfill/internal/openstack/nova/helper"
	"nova-crossfill/internal/openstack/nova/prefilter"
	"nova-crossfill/internal/service/fleet"
	"nova-crossfill/internal/service/keys"
	"nova-crossfill/internal/service/readings"
)

// Options are the parts of nova.conf that say how the cloud is read.
type Options struct {
	Host        string
	DefaultZone string
	Workers     int
	// Alternates is max_attempts less the first.
	Alternates      int
	ServiceDownTime time.Duration
	// AnyHypervisorVersion is set if conductor lets a live migration go to an older hypervisor.
	AnyHypervisorVersion bool
	// ZonalVolumes is set if a volume attaches only in its own zone.
	ZonalVolumes bool
	// MetricsAddress is empty if Watch is to open no port.
	MetricsAddress string
	// Readings is nil if the servers' load is not to be read.
	Readings *readings.Options

	// Release is 0 if the database is to tell.
	Release model.Release
	// Rules reads what depends on the release.
	Rules func(model.Release, *helper.Roster) (*Rules, error)
}

// Rules are how hosts are chosen for one release of nova.
type Rules struct {
	Release    model.Release
	Prefilters *prefilter.Chain
	Pipeline   *decide.Pipeline
	Fleet      fleet.Options
	// CrossFill is nil for policy = nova.
	CrossFill *option.CrossFill
	// Neighbours is set if a weigher reads Request.Neighbours, which costs a query in each cell.
	Neighbours bool
}

// Keys returns what decides whether a crossfill: key has an effect.
func (r *Rules) Keys() keys.Config {
	return keys.Config{Packs: r.CrossFill != nil, Policies: r.Pipeline.Policies}
}
