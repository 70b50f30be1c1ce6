package readings

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"nova-crossfill/internal/core/load"
)

// ErrNoExporter means that Prometheus answers, and has had no readings for the whole window.
var ErrNoExporter = errors.New("neither a libvirt exporter's series nor Ceilometer's are in Prometheus")

// exporter is a counter of each server's CPU time.
type exporter struct {
	metric string
	// seconds is the counter's unit.
	seconds float64
	// labels may have the server's UUID. For a series with none of them, see domains.
	labels []model.LabelName
	// waiting is a counter of the seconds that each vCPU waited for a thread, if there can be one.
	waiting string
	// polled is set if the counter is a copy that is renewed every few minutes. It stands still if its agent stops.
	polled bool
}

var exporters = []exporter{
	// Kumina's, which is Debian's, has uuid. zhangjianweibj's has instanceId. inovex's and Tinkoff's have neither.
	{
		metric: "libvirt_domain_info_cpu_time_seconds_total", seconds: 1,
		labels: []model.LabelName{"uuid", "instanceId"}, waiting: "libvirt_domain_vcpu_delay_seconds_total",
	},
	// VEXXHOST's.
	{metric: "libvirtd_domain_cpu_time", seconds: 1e-9, labels: []model.LabelName{"uuid"}},
	// From sg-core, or from Ceilometer's own agent.
	{metric: "ceilometer_cpu", seconds: 1e-9, labels: []model.LabelName{"resource"}, polled: true},
}

// source is an exporter that Prometheus has now, or the site's own query.
type source struct {
	exporter
	// busy and delay are queries. delay is empty if there is none.
	busy, delay string
	// series and delaySeries count what the queries read.
	series, delaySeries int
}

// find asks Prometheus each time, since a site can change its exporter while the service runs.
func (r *Reader) find(ctx context.Context, at time.Time, servers int) ([]source, error) {
	if o := r.options; o.Query != "" {
		own := exporter{metric: "readings_query", seconds: 1, labels: []model.LabelName{model.LabelName(o.Label)}}
		// It may well read a series for each vCPU.
		return []source{{exporter: own, busy: o.Query, series: 4 * servers}}, nil
	}
	var found []source
	for _, e := range exporters {
		s, err := r.probe(ctx, e, at)
		if err != nil {
			return nil, err
		}
		if s.series > 0 {
			found = append(found, s)
		}
	}
	if len(found) == 0 {
		return nil, r.whyNone(ctx, at)
	}
	return found, nil
}

func (r *Reader) probe(ctx context.Context, e exporter, at time.Time) (s source, err error) {
	s.exporter = e
	s.series, err = r.countSeries(ctx, e.metric, at)
	if err != nil || s.series == 0 {
		return s, err
	}
	span, err := r.span(ctx, e, at)
	if err != nil {
		return s, err
	}
	// rate would take a series that begins or ends within the span, as in a migration, for a server that is partly
	// idle. deriv gives the slope of what there is, and one below 0 for a counter that starts again.
	s.busy = fmt.Sprintf("deriv(%s[%s])", e.metric, span)
	if e.waiting == "" {
		return s, nil
	}
	s.delaySeries, err = r.countSeries(ctx, e.waiting, at)
	if s.delaySeries > 0 {
		s.delay = fmt.Sprintf("sum without (vcpu) (deriv(%s[%s]))", e.waiting, span)
	}
	return s, err
}

var maxAge = model.Duration(load.MaxAge)

func (r *Reader) countSeries(ctx context.Context, metric string, at time.Time) (int, error) {
	return r.number(ctx, fmt.Sprintf("count(count_over_time(%s[%s]))", metric, maxAge), at)
}

// span is the time over which a slope is taken: one step, if that holds enough samples.
func (r *Reader) span(ctx context.Context, e exporter, at time.Time) (model.Duration, error) {
	const step = model.Duration(load.Step)
	if e.polled {
		return 4 * step, nil
	}
	query := fmt.Sprintf("max(max_over_time(count_over_time(%s[%s])[%s:2m]))", e.metric, step, maxAge)
	samples, err := r.number(ctx, query, at)
	if samples < 3 {
		return 3 * step, err
	}
	return step, err
}

// number is 0 if the query gives nothing.
func (r *Reader) number(ctx context.Context, query string, at time.Time) (int, error) {
	series, err := r.options.Prometheus.Query(ctx, query, at)
	if len(series) == 0 {
		return 0, err
	}
	return int(series[0].Value), nil
}

// whyNone tells a site that never had an exporter from one that has lost it.
func (r *Reader) whyNone(ctx context.Context, at time.Time) error {
	for _, e := range exporters {
		series, err := r.options.Prometheus.Series(ctx, []string{e.metric}, at.Add(-load.Window), at)
		if err != nil {
			return err
		}
		if len(series) > 0 {
			return fmt.Errorf("%s has had no new sample in Prometheus for %s or more", e.metric, maxAge)
		}
	}
	return ErrNoExporter
}
