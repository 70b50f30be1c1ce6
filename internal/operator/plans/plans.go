// Package plans shows plans of moves: as tables, as the JSON that scripts rely on, and as a page.
package plans

import (
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/report"
)

// Move is one migration or evacuation.
type Move struct {
	VM   string `json:"vm"`
	UUID string `json:"uuid,omitempty"`
	From string `json:"from"`
	To   string `json:"to"`
	Cold bool   `json:"cold,omitempty"`
	// RAMMB and DiskGB are what is copied. An evacuation copies nothing, and loses LostDiskGB.
	RAMMB      int64 `json:"ram_mb"`
	DiskGB     int64 `json:"disk_gb"`
	LostDiskGB int64 `json:"lost_disk_gb,omitempty"`
}

// Stuck is a server that stays.
type Stuck struct {
	VM     string `json:"vm"`
	UUID   string `json:"uuid,omitempty"`
	Host   string `json:"host"`
	Reason string `json:"reason"`
}

// Plan is what drain and consolidate print.
type Plan struct {
	HostsBefore int      `json:"hosts_before"`
	HostsAfter  int      `json:"hosts_after"`
	LowerBound  int      `json:"lower_bound"`
	Moves       []Move   `json:"moves"`
	Stuck       []Stuck  `json:"stuck"`
	Emptied     []string `json:"emptied"`
	RAMMB       int64    `json:"ram_mb"`
	DiskGB      int64    `json:"disk_gb"`
	// Warnings say what was wrong with the cloud before the plan.
	Warnings []string `json:"warnings"`

	before, after []*model.Host
	// unused is a note on the hosts that took no part.
	unused []string
}

// New describes a plan for the cloud.
func New(c *moves.Cloud, plan *moves.Plan, notes []string) *Plan {
	p := &Plan{
		HostsBefore: moves.InUse(c.Hosts), HostsAfter: moves.InUse(plan.After), LowerBound: plan.LowerBound,
		Moves: movesOf(plan.Moves), Stuck: stuckOf(plan.Stuck), Emptied: []string{}, Warnings: warnings(c, notes), before: c.Hosts, after: plan.After,
	}
	emptied := map[string]bool{}
	for _, name := range plan.Emptied {
		emptied[name] = true
	}
	for _, h := range plan.After {
		if emptied[h.Name] && len(h.Servers) == 0 {
			p.Emptied = append(p.Emptied, h.Name)
		}
	}
	if len(plan.Stuck) > 0 {
		p.unused = outOfService(c, emptied)
	}
	for _, m := range p.Moves {
		p.RAMMB, p.DiskGB = p.RAMMB+m.RAMMB, p.DiskGB+m.DiskGB
	}
	return p
}

// outOfService names the hosts that a stuck server's reason does not count, since enabling one may be the cure.
func outOfService(c *moves.Cloud, except map[string]bool) []string {
	var names []string
	for _, h := range c.Hosts {
		if !except[h.Name] && (h.Service.Disabled || !c.Up(h)) {
			names = append(names, h.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"These hosts can take no servers now, because they are disabled or down: " + Few(names) + "."}
}

func warnings(c *moves.Cloud, notes []string) []string {
	all := append([]string{}, notes...)
	for _, fault := range c.Faults() {
		all = append(all, "Before any change, "+fault+".")
	}
	return all
}

// uuidOf is empty for a VM from a file, which has only its name.
func uuidOf(g *moves.Guest, uuid string) string {
	if uuid == g.Name {
		return ""
	}
	return uuid
}

func movesOf(all []moves.Move) []Move {
	shown := make([]Move, len(all))
	for i, m := range all {
		shown[i] = Move{VM: m.Name, UUID: uuidOf(m.Guest, m.Before.UUID), From: m.From, To: m.To, Cold: m.Stopped, DiskGB: m.LocalDiskGB}
		if !m.Stopped {
			shown[i].RAMMB = m.Before.Flavor.MemoryMB
		}
	}
	return shown
}

func stuckOf(all []moves.Stuck) []Stuck {
	shown := make([]Stuck, len(all))
	for i, s := range all {
		shown[i] = Stuck{s.Name, uuidOf(s.Guest, s.UUID), s.Host, s.Reason.String()}
	}
	return shown
}

func label(name, uuid string) string { return strings.TrimSpace(oneLine(name) + " " + uuid) }

// oneLine keeps a tenant's name from passing for a line of the plan.
func oneLine(name string) string { return strings.Join(strings.Fields(name), " ") }

func (m Move) row() []any {
	kind := "live"
	if m.Cold {
		kind = "cold"
	}
	return []any{label(m.VM, m.UUID), m.From, m.To, kind, m.RAMMB, m.DiskGB}
}

var moveHeader = []string{"Server", "From", "To", "Migration", "RAM MB", "Disk GB"}

// Table has a row for each move.
func (p *Plan) Table() report.Table {
	t := report.Table{Header: moveHeader, Notes: p.notes()}
	for _, m := range p.Moves {
		t.Add(m.row()...)
	}
	t.Notes = append(t.Notes, fmt.Sprintf("Hosts in use: %d now, and %d after the plan. The servers need at least %d.", p.HostsBefore, p.HostsAfter, p.LowerBound))
	return t
}

func (p *Plan) notes() []string {
	return slices.Concat(listed(p.Warnings), StuckLines(p.Stuck), p.unused, []string{p.cost()})
}

func (p *Plan) cost() string {
	if len(p.Moves) == 0 {
		return "No moves."
	}
	return fmt.Sprintf("%s, copying %.1f GB of RAM and up to %d GB of disk.", report.Counted(len(p.Moves), "move"), float64(p.RAMMB)/1024, p.DiskGB)
}

// mostListed keeps a long list from burying the result.
const mostListed = 50

func listed(lines []string) []string {
	if len(lines) <= mostListed {
		return lines[:len(lines):len(lines)]
	}
	return append(lines[:mostListed:mostListed], fmt.Sprintf("And %d more; -f json has them all.", len(lines)-mostListed))
}

// StuckLines has a sentence for each server.
func StuckLines(stuck []Stuck) (lines []string) {
	for _, s := range stuck {
		lines = append(lines, fmt.Sprintf("%s on %s cannot move: %s.", label(s.VM, s.UUID), s.Host, s.Reason))
	}
	return listed(lines)
}

// Left has a sentence for each server that a run could not move.
func Left(stuck []moves.Stuck) []string { return StuckLines(stuckOf(stuck)) }
