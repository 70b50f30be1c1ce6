package option

import (
	"time"

	"nova-crossfill/internal/core/model"
)

// Weighers configures the weighers.
type Weighers struct {
	Release model.Release
	// Classes is weight_classes: Python paths, or AllWeighers.
	Classes []string
	// Python has those of Classes that run in nova's Python, and not here.
	Python []string

	// The multipliers.
	RAM               float64
	CPU               float64
	Disk              float64
	IOOps             float64
	PCI               float64
	SoftAffinity      float64
	SoftAntiAffinity  float64
	BuildFailure      float64
	CrossCell         float64
	HypervisorVersion float64
	NumInstances      float64
	ImageProps        float64
	Metrics           float64

	// ImagePropRatios scales each image property. If it is empty, each counts 1.
	ImagePropRatios map[string]float64
	MetricRatios    []MetricRatio
	// MetricsRequired counts a missing metric even if its ratio is 0.
	MetricsRequired    bool
	MetricsUnavailable float64

	// CrossFill is nil for policy = nova.
	CrossFill *CrossFill
	// ForPolicies has the limits that hold for a tenant's batch policy under policy = nova. Nil stands for the defaults.
	ForPolicies *CrossFill
	// IOOpsSet and HypervisorVersionSet say that the operator chose the
	// multiplier, so that the weigher does more than break ties.
	IOOpsSet             bool
	HypervisorVersionSet bool
	// BuildFailureHalfLife is how fast a failed build is forgiven. Zero means never.
	BuildFailureHalfLife time.Duration
}

// MetricRatio is one item of [metrics] weight_setting.
type MetricRatio struct {
	Name  string
	Ratio float64
}

// AllWeighers stands in Classes for every weigher of the release.
const AllWeighers = "nova.scheduler.weights.all_weighers"

// DefaultWeighers returns what an empty nova.conf gives under policy = nova.
func DefaultWeighers(release model.Release) Weighers {
	return Weighers{
		Release:              release,
		Classes:              []string{AllWeighers},
		RAM:                  1,
		CPU:                  1,
		Disk:                 1,
		IOOps:                -1,
		PCI:                  1,
		SoftAffinity:         1,
		SoftAntiAffinity:     1,
		BuildFailure:         1e6,
		CrossCell:            1e6,
		HypervisorVersion:    1,
		Metrics:              1,
		MetricsRequired:      true,
		MetricsUnavailable:   -10000,
		BuildFailureHalfLife: 30 * time.Second,
	}
}
