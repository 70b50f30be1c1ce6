package weigher

import (
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// metrics weighs a host that lacks a required metric as unavailable, where
// nova fails the request: one broken monitor should not stop the cloud.
func metrics(o *option.Weighers, _ *model.Request) *term {
	if len(o.MetricRatios) == 0 {
		return nil
	}
	t := &term{key: "metrics_weight_multiplier", multiplier: o.Metrics}
	multiplier := model.Memo(t.multiplierIn)
	t.values = each(func(h *model.Host) float64 {
		sum := 0.0
		for _, m := range o.MetricRatios {
			if reading, ok := h.Facts.Metric(m.Name); ok {
				sum += float64(float64(reading) * m.Ratio)
			} else if o.MetricsRequired || m.Ratio*multiplier(h.Aggregates) != 0 {
				return o.MetricsUnavailable
			}
		}
		return sum
	})
	return t
}
