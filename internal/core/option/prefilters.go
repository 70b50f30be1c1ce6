package option

import "nova-crossfill/internal/core/model"

// Prefilters has the switches of the pre-filters that can be turned off.
type Prefilters struct {
	Release model.Release

	Zones                   bool
	LimitTenants            bool
	TenantAggregateRequired bool
	ImageTypes              bool
	ImageMetadata           bool
	IsolateAggregates       bool
	RoutedNetworks          bool
	// NoFallback drops the second query of a pinned guest, for VCPU in place of PCPU.
	NoFallback bool
}

// DefaultPrefilters returns what an empty nova.conf gives.
func DefaultPrefilters(release model.Release) Prefilters {
	return Prefilters{Release: release, Zones: true}
}
