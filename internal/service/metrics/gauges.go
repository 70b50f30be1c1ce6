package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// gauges reports a State.
type gauges func() State

var (
	active      = prometheus.NewDesc("crossfill_active", "1 if this is the active process, and 0 if it stands by.", nil, nil)
	brokerUp    = prometheus.NewDesc("crossfill_broker_up", "1 if the broker is connected.", nil, nil)
	consuming   = prometheus.NewDesc("crossfill_broker_consuming", "1 if every queue that brings requests is being consumed.", nil, nil)
	brokerAlarm = prometheus.NewDesc("crossfill_broker_alarm", "1 if the broker takes no messages, for lack of memory or disk.", nil, nil)
	placementUp = prometheus.NewDesc("crossfill_placement_up", "1 if Placement answered the last call.", nil, nil)
	hosts       = prometheus.NewDesc("crossfill_hosts", "Compute nodes known.", nil, nil)
	hostsInUse  = prometheus.NewDesc("crossfill_hosts_in_use", "Compute nodes with a server.", nil, nil)
	cellUp      = prometheus.NewDesc("crossfill_cell_up", "1 if the cell's database answers.", []string{"cell"}, nil)
	cacheAge    = prometheus.NewDesc("crossfill_cache_age_seconds", "Time since the cell's hosts were last read.", []string{"cell"}, nil)

	unsafeHosts  = prometheus.NewDesc("crossfill_redundancy_unsafe_hosts", "Hosts whose servers would not all find room if the host were lost, or that are down and have servers.", nil, nil)
	unsafeZones  = prometheus.NewDesc("crossfill_redundancy_unsafe_zones", "Zones whose servers would not all find room if the zone were lost.", nil, nil)
	stuckServers = prometheus.NewDesc("crossfill_redundancy_stuck_servers", "Servers that could be evacuated to no host, whatever the room.", nil, nil)
)

var one = map[bool]float64{true: 1}

// sink takes the metrics of one scrape.
type sink chan<- prometheus.Metric

func (s sink) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (gauges) Describe(out chan<- *prometheus.Desc) {
	own := []*prometheus.Desc{
		active, brokerUp, consuming, brokerAlarm, placementUp, hosts, hostsInUse, cellUp, cacheAge,
		unsafeHosts, unsafeZones, stuckServers,
	}
	for _, desc := range slices.Concat(own, siteDescs, readingsDescs, zoneDescs) {
		out <- desc
	}
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := sink(out).gauge
	state := g()
	collectSite(state.Site, out)
	collectReadings(state.Readings, out)
	gauge(active, one[state.Active])
	gauge(brokerUp, one[state.BrokerConnected])
	gauge(consuming, one[state.Consuming])
	gauge(brokerAlarm, one[state.BrokerAlarm != ""])
	gauge(placementUp, one[state.PlacementUp])
	gauge(hosts, float64(state.Hosts))
	gauge(hostsInUse, float64(state.HostsInUse))
	collectStatus(state.Redundancy, out)
	// nova lets two cells share a name, and a repeated series would fail the whole scrape. The worse one counts.
	worst := map[string]Cell{}
	for _, cell := range state.Cells {
		if other, seen := worst[cell.Name]; !seen || other.Up && (!cell.Up || cell.ReadAt.Before(other.ReadAt)) {
			worst[cell.Name] = cell
		}
	}
	for _, cell := range worst {
		gauge(cellUp, one[cell.Up], cell.Name)
		if !cell.ReadAt.IsZero() {
			gauge(cacheAge, time.Since(cell.ReadAt).Seconds(), cell.Name)
		}
	}
}
