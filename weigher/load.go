package weigher

import (
	"math"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

func ioOps(o *option.Weighers, _ *model.Request, _ time.Time) *term {
	return &term{
		key: "io_ops_weight_multiplier", multiplier: tieBreaker(o, o.IOOps, o.IOOpsSet), scaling: fromZero,
		values: func(hosts []model.Weighed, values []float64) {
			for i, w := range hosts {
				values[i] = float64(w.Host.Load.IOOps)
			}
		},
	}
}

func hypervisorVersion(o *option.Weighers, _ *model.Request, _ time.Time) *term {
	return &term{
		key: "hypervisor_version_weight_multiplier", multiplier: tieBreaker(o, o.HypervisorVersion, o.HypervisorVersionSet),
		values: func(hosts []model.Weighed, values []float64) {
			for i, w := range hosts {
				values[i] = float64(w.Host.Facts.HypervisorVersion)
			}
		},
	}
}

// tieBreaker shrinks a default multiplier that would otherwise outweigh cross-fill.
func tieBreaker(o *option.Weighers, multiplier float64, chosen bool) float64 {
	if o.CrossFill == nil || chosen {
		return multiplier
	}
	return multiplier * 1e-9
}

func numInstances(o *option.Weighers, _ *model.Request, _ time.Time) *term {
	return &term{
		key: "num_instances_weight_multiplier", multiplier: o.NumInstances,
		values: func(hosts []model.Weighed, values []float64) {
			for i, w := range hosts {
				values[i] = float64(w.Host.Load.Instances)
			}
		},
	}
}

// forgivenAfter is in half-lives. By then the default penalty is a thousandth of cross-fill's range.
const forgivenAfter = 30

func buildFailure(o *option.Weighers, _ *model.Request, now time.Time) *term {
	t := &term{
		key: "build_failure_weight_multiplier", multiplier: o.BuildFailure, penalty: true,
		values: each(func(h *model.Host) float64 { return float64(h.Load.FailedBuilds) }),
	}
	if o.CrossFill == nil {
		return t
	}
	// nova clears the count only when a build succeeds, which under packing
	// would keep a half-full host out of use until all the others were full.
	t.scaling = asIs
	t.values = func(hosts []model.Weighed, values []float64) {
		for i, w := range hosts {
			if values[i] = 0; w.Host.Load.FailedBuilds > 0 {
				values[i] = faded(now.Sub(w.Host.Load.LastFailure), o.BuildFailureHalfLife)
			}
		}
	}
	return t
}

func faded(age, halfLife time.Duration) float64 {
	if halfLife <= 0 {
		return 1
	}
	halvings := float64(max(age, 0)) / float64(halfLife)
	if halvings >= forgivenAfter {
		return 0
	}
	return math.Exp2(-halvings)
}
