package plans

import (
	"fmt"

	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/report"
)

// Power is what power prints. Its counts are of hosts that are switched on.
type Power struct {
	HostsBefore int      `json:"hosts_before"`
	HostsAfter  int      `json:"hosts_after"`
	HostsInUse  int      `json:"hosts_in_use"`
	Off         []string `json:"off"`
	On          []string `json:"on"`
	Reserve     []string `json:"reserve"`
	// Moves is always empty.
	Moves    []Move   `json:"moves"`
	Warnings []string `json:"warnings"`
}

// NewPower describes a switching for a cloud of which so many hosts are off.
func NewPower(c *moves.Cloud, off int, s moves.Switching, notes []string) *Power {
	before := len(c.Hosts) - off
	return &Power{
		HostsBefore: before, HostsAfter: before + len(s.On) - len(s.Off), HostsInUse: moves.InUse(c.Hosts), Moves: []Move{},
		Off: append([]string{}, s.Off...), On: append([]string{}, s.On...), Reserve: append([]string{}, s.Kept...), Warnings: warnings(c, notes),
	}
}

// Table has a row for each idle host that is on, or is to be.
func (p *Power) Table() report.Table {
	t := report.Table{Header: []string{"Host", "Action"}, Notes: append(listed(p.Warnings),
		fmt.Sprintf("Hosts switched on: %d now, and %d after the plan. In use: %d.", p.HostsBefore, p.HostsAfter, p.HostsInUse))}
	for i, hosts := range [][]string{p.On, p.Reserve, p.Off} {
		for _, host := range hosts {
			t.Add(host, []string{"switch on", "keep on, as the reserve", "switch off"}[i])
		}
	}
	return t
}
