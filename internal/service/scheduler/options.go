package scheduler

import (
	"time"

	"nova-crossfill/internal/service/live"
)

// Options are the parts of nova.conf that the daemon acts on.
type Options struct {
	live.Options
	AnswerPing bool
	// HideHostCounts keeps the size of the cloud out of a tenant's fault.
	HideHostCounts bool
	// DecisionsDir is empty if decisions are not to outlive a restart.
	DecisionsDir string
	// Notifications is nil if none are to be sent to a broker.
	Notifications *Notifications

	// WakeTimeout is the longest that a request is held while hosts are switched on.
	WakeTimeout    time.Duration
	ReportInterval time.Duration
	// DiscoverInterval is 0 if hosts are not to be discovered.
	DiscoverInterval time.Duration
	// RedundancyInterval is 0 if the gauges of redundancy are not to be kept.
	RedundancyInterval time.Duration
}
