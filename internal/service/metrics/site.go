package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"nova-crossfill/internal/service/siterules"
)

var (
	rulesCurrent = prometheus.NewDesc("crossfill_rules_file_current", "0 if the last reading of the file of rules failed, so that older rules are in force.", nil, nil)

	signalUp    = prometheus.NewDesc("crossfill_signal_up", "1 if the signal's last query worked.", []string{"signal"}, nil)
	signalAge   = prometheus.NewDesc("crossfill_signal_age_seconds", "Time since the signal's last good query began.", []string{"signal"}, nil)
	signalHosts = prometheus.NewDesc("crossfill_signal_hosts", "Compute nodes for which the signal has a value.", []string{"signal"}, nil)

	pythonRunning  = prometheus.NewDesc("crossfill_python_processes", "Python helper processes that are ready.", nil, nil)
	pythonRestarts = prometheus.NewDesc("crossfill_python_restarts_total", "Python helper processes that have ended.", nil, nil)
	pythonSeconds  = prometheus.NewDesc("crossfill_python_seconds_total", "Time taken in each Python class.", []string{"class"}, nil)

	siteDescs = []*prometheus.Desc{rulesCurrent, signalUp, signalAge, signalHosts, pythonRunning, pythonRestarts, pythonSeconds}
)

func collectSite(site siterules.Health, out sink) {
	gauge := out.gauge
	if site.HasFile {
		gauge(rulesCurrent, one[!site.Outdated])
	}
	for _, s := range site.Signals {
		gauge(signalUp, one[s.Err == nil], s.Name)
		gauge(signalHosts, float64(s.Hosts), s.Name)
		if !s.ReadAt.IsZero() {
			gauge(signalAge, time.Since(s.ReadAt).Seconds(), s.Name)
		}
	}
	if python := site.Python; python != nil {
		gauge(pythonRunning, float64(python.Running))
		out <- prometheus.MustNewConstMetric(pythonRestarts, prometheus.CounterValue, float64(python.Restarts))
		for class, spent := range python.Spent {
			out <- prometheus.MustNewConstMetric(pythonSeconds, prometheus.CounterValue, spent.Seconds(), class)
		}
	}
}
