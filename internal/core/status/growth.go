package status

import "nova-crossfill/internal/core/model"

const (
	// RecentDays is how far back the rate of growth looks.
	RecentDays = 14
	// LeastDays is the shortest history that gives a rate.
	LeastDays = 3
)

// Stay sums up the servers of one host that came on the same day, and left on the same day.
// Days are whole and count back from now, up to RecentDays, which stands for any older day too.
type Stay struct {
	Host string
	// Left is Staying for servers that are still there.
	Came, Left      int
	VCPUs, MemoryMB int64
}

// Staying is the day on which a server has not left.
const Staying = -1

// Record is what one cell, or one file, knows of the servers that came and went.
type Record struct {
	Stays []Stay
	// Purged is set if the rows of deleted servers may have been removed.
	Purged bool
}

// days returns how far back the record is whole. Before the oldest deletion that it has, others may be missing,
// and the cloud would seem to have only grown.
func (r Record) days() (days int) {
	for _, s := range r.Stays {
		if r.Purged {
			days = max(days, s.Left)
		} else {
			days = max(days, s.Came)
		}
	}
	return min(days, RecentDays)
}

// Growth is how a zone has changed of late.
type Growth struct {
	// Days is the length of the history.
	Days        int     `json:"days"`
	VCPUsPerDay float64 `json:"vcpus_per_day"`
	RAMMBPerDay float64 `json:"ram_mb_per_day"`
	// FullInDays is nil if the zone does not grow. RunsOut is then empty, and else the class that is full first.
	FullInDays *float64 `json:"full_in_days"`
	RunsOut    string   `json:"runs_out,omitempty"`
}

// growthByZone has no entry for a zone whose history is too short.
func growthByZone(history []Record, zoneOf map[string]string) map[string]*Growth {
	growth := map[string]*Growth{}
	for _, record := range history {
		days := record.days()
		for _, s := range record.Stays {
			zone, known := zoneOf[s.Host]
			if known && (growth[zone] == nil || days < growth[zone].Days) {
				growth[zone] = &Growth{Days: days}
			}
		}
	}
	for _, record := range history {
		for _, s := range record.Stays {
			if zone, known := zoneOf[s.Host]; known {
				growth[zone].add(s)
			}
		}
	}
	for zone, g := range growth {
		if g.Days < LeastDays {
			delete(growth, zone)
			continue
		}
		g.VCPUsPerDay /= float64(g.Days)
		g.RAMMBPerDay /= float64(g.Days)
	}
	return growth
}

func (g *Growth) add(s Stay) {
	var sign float64
	if s.Came < g.Days {
		sign++
	}
	if s.Left != Staying && s.Left < g.Days {
		sign--
	}
	g.VCPUsPerDay += sign * float64(s.VCPUs)
	g.RAMMBPerDay += sign * float64(s.MemoryMB)
}

// fill notes when a class runs out, if it does so before the others.
func (g *Growth) fill(class model.Class, free int64, perDay float64) {
	if perDay <= 0 {
		return
	}
	days := float64(free) / perDay
	if g.FullInDays == nil || days < *g.FullInDays {
		g.FullInDays = &days
		g.RunsOut = class.String()
	}
}
