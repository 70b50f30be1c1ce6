package plans

import (
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/report"
)

// Round is what maintain prints. Its Moves are those of all the waves.
type Round struct {
	*Plan
	Waves   []Wave   `json:"waves"`
	Skipped []string `json:"skipped"`
}

// Wave is hosts that are out together, and the moves that empty them.
type Wave struct {
	Hosts []string `json:"hosts"`
	Moves []Move   `json:"moves"`
}

// NewRound describes a round for the cloud.
func NewRound(c *moves.Cloud, round *moves.Round, notes []string) *Round {
	r := &Round{Plan: New(c, &round.Plan, notes), Waves: []Wave{}, Skipped: append([]string{}, round.Skipped...)}
	for _, wave := range round.Waves {
		r.Waves = append(r.Waves, Wave{wave.Emptied, movesOf(wave.Moves)})
	}
	return r
}

// Table has a row for each move, and one for each host that needs none.
func (r *Round) Table() report.Table {
	t := report.Table{Header: append([]string{"Wave"}, moveHeader...)}
	for i, wave := range r.Waves {
		sources := map[string]bool{}
		for _, m := range wave.Moves {
			sources[m.From] = true
			t.Add(append([]any{i + 1}, m.row()...)...)
		}
		for _, host := range slices.DeleteFunc(slices.Clone(wave.Hosts), func(host string) bool { return sources[host] }) {
			t.Add(i+1, "", host, "", "none", "", "")
		}
		t.Notes = append(t.Notes, fmt.Sprintf("Wave %d: %s.", i+1, strings.Join(wave.Hosts, ", ")))
	}
	if t.Notes = append(t.Notes, r.notes()...); len(r.Skipped) > 0 {
		t.Notes = append(t.Notes, "Skipped: "+strings.Join(r.Skipped, ", ")+".")
	}
	return t
}
