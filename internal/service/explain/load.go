package explain

import (
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/report"
)

// loadTable has those of the hosts that had readings.
func loadTable(hosts ...model.Ranked) report.Table {
	table := report.Table{
		Header: []string{"Load", "Threads", "Peak", "With this server", "vCPUs with no history", "Room, in vCPUs"},
		Notes:  []string{"The peaks are busy vCPUs over the last three days. A new server has no history to add."},
	}
	for _, host := range hosts {
		if l := host.Load; l != nil {
			table.Add(host.Host, l.Threads, report.Fixed(l.Peak, 1), report.Fixed(l.PeakWith, 1), l.Unproven, l.Room)
		}
	}
	return table
}

// loadRows gives a host's load to the CSV table, under the names that JSON has.
func loadRows(host model.Ranked, add func(kind, host string, name, value any)) {
	l := host.Load
	if l == nil {
		return
	}
	add("load", host.Host, "threads", l.Threads)
	add("load", host.Host, "peak_vcpus", report.Fixed(l.Peak, 2))
	add("load", host.Host, "peak_vcpus_with_server", report.Fixed(l.PeakWith, 2))
	add("load", host.Host, "vcpus_without_history", l.Unproven)
	add("load", host.Host, "room_vcpus", l.Room)
}
