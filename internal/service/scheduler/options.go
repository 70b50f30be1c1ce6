package scheduler

import (
	"time"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
	"nova-crossfill/internal/openstack/nova/helper"
	"nova-crossfill/internal/openstack/nova/prefilter"
	"nova-crossfill/internal/service/fleet"
)

// Options are the parts of nova.conf that the service itself acts on.
type Options struct {
	Host        string
	DefaultZone string
	Workers     int
	// Alternates is max_attempts less the first.
	Alternates int
	AnswerPing bool
	// HideHostCounts keeps the size of the cloud out of a tenant's fault.
	HideHostCounts bool
	// DecisionsDir is empty if decisions are not to outlive a restart.
	DecisionsDir string
	// MetricsAddress is empty if no port is to be opened.
	MetricsAddress string
	// Notifications is nil if none are to be sent to a broker.
	Notifications *Notifications

	ReportInterval  time.Duration
	ServiceDownTime time.Duration
	// DiscoverInterval is 0 if hosts are not to be discovered.
	DiscoverInterval time.Duration
	// RedundancyInterval is 0 if the gauges of redundancy are not to be kept.
	RedundancyInterval time.Duration
	// AnyHypervisorVersion is set if conductor lets a live migration go to an older hypervisor.
	AnyHypervisorVersion bool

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
