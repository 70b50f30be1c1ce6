package explain

import (
	"strings"
	"testing"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/report"
)

func TestARecordSaysOnlyWhatItKnowsOfAHost(t *testing.T) {
	placed := Record{RequestID: "req-1", Outcome: Selected, Servers: []Server{{Host: "a"}}}
	placed.DecidedBy, placed.Top = "the crossfill weigher", []model.Ranked{
		{Host: "a", Weight: 2, Shares: map[string]float64{"crossfill": 1, "io_ops": 1}},
		{Host: "b", Weight: 1.5, Shares: map[string]float64{"crossfill": 0.5, "io_ops": 1}},
		{Host: "c", Weight: 1, Shares: map[string]float64{"crossfill": 1, "io_ops": 0}},
	}
	batch := placed
	batch.DecidedBy, batch.Servers = "the batch policy grid", []Server{{Host: "a"}, {Host: "c"}}
	refused := Record{RequestID: "req-2", Outcome: Refused, Servers: []Server{{}}}
	refused.Misses = []model.Miss{
		{Host: "a", Reason: "disabled", Against: []model.Objection{{Reason: "without VGPU"}, {Reason: "disabled"}}}, {Host: "b", Reason: "down"},
	}
	for _, c := range []struct {
		record     Record
		host, want string
	}{
		{placed, "a", "rank 1.\n"},
		{placed, "b", "rank 2. a is ahead by the crossfill weigher."},
		{placed, "c", "rank 3. a is ahead by the io_ops weigher."},
		{placed, "d", "not known."},
		{batch, "c", "rank 3. a is ahead by the batch policy grid. That is for the first server. It got 1 of the 2 servers."},
		{refused, "a", "ruled out, for 2 reasons."},
		{refused, "b", "ruled out, for 1 reason."},
		{refused, "c", "not known."},
	} {
		var out strings.Builder
		c.record.Host = c.record.Recall(c.host)
		if err := Print(&out, report.AsTable, []Record{c.record}, nil); err != nil || !strings.Contains(out.String(), c.host+", at the time: "+c.want) {
			t.Errorf("%v: want %q of %s in\n%s", err, c.want, c.host, &out)
		}
	}
}

func TestNoHostLeadsInATie(t *testing.T) {
	r := Record{Outcome: Selected, Servers: []Server{{Host: "a"}}}
	shares := map[string]float64{"crossfill": 1}
	r.DecidedBy, r.Top = "a tie", []model.Ranked{{Host: "a", Weight: 1, Shares: shares}, {Host: "b", Weight: 1, Shares: shares}}
	r.Host = r.Recall("b")
	var out strings.Builder
	if err := Print(&out, report.AsTable, []Record{r}, nil); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"have the same weight, and a was taken.", "b: rank 2. It has the same weight as a"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in\n%s", want, &out)
		}
	}
}
