package explain

import (
	"strings"
	"testing"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/report"
)

func TestTheTablesShowWhatMatters(t *testing.T) {
	steered := Record{Outcome: Selected, Servers: []Server{{Host: "a"}, {Host: "a"}}, Fit: 2, Causes: []Cause{{"short of VCPU", 1}}}
	steered.DecidedBy, steered.Top = "the batch policy grid", []model.Ranked{
		{Host: "a", Weight: -1e-9, Shares: map[string]float64{"crossfill": 0, "io_ops": -1e-9}},
		{Host: "b", Weight: 0.75, Shares: map[string]float64{"crossfill": 0.75, "io_ops": 0}},
	}
	var out strings.Builder
	if err := Print(&out, report.AsTable, []Record{steered, {Outcome: Failed, Reason: "no site \"east\"\x1b[2J"}}, nil); err != nil {
		t.Fatal(err)
	}
	for text, wanted := range map[string]bool{
		"0.7500": true, "That goes before the weights": true, "own servers filled": true, `no site "east"`: true,
		"io_ops": false, "-0.0000": false, "\x1b": false,
	} {
		if strings.Contains(out.String(), text) != wanted {
			t.Errorf("want %q shown: %v, in\n%s", text, wanted, &out)
		}
	}
}
