package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Readings is the health of the readings of load.
type Readings struct {
	// Up is set if the last read worked, and found a source of readings.
	Up bool
	// ReadAt is when the last good read began; zero if never.
	ReadAt time.Time
}

var (
	readingsUp  = prometheus.NewDesc("crossfill_readings_up", "1 if the last read of load worked.", nil, nil)
	readingsAge = prometheus.NewDesc("crossfill_readings_age_seconds",
		"Time since the last good read of the servers' load.", nil, nil)

	readingsDescs = []*prometheus.Desc{readingsUp, readingsAge}
)

func collectReadings(r *Readings, out sink) {
	if r == nil {
		return
	}
	out.gauge(readingsUp, one[r.Up])
	if !r.ReadAt.IsZero() {
		out.gauge(readingsAge, time.Since(r.ReadAt).Seconds())
	}
}
