//go:build lab

package bench

import (
	"os"
	"slices"
	"testing"

	"nova-crossfill/e2e/cloud"
	"nova-crossfill/internal/report"
)

// BenchmarkShadow times the stock scheduler with and without a shadow beside it.
func BenchmarkShadow(b *testing.B) {
	c := cloud.Attach(b)
	r := &run{b, c, c.NewCaller()}
	c.StartStock(conf)
	table := report.Table{Header: []string{"Stock, ms: median, least, most", "Alone", "", "", "With a shadow", "", ""}}
	add := func(name string, turns int, work func()) {
		row := []any{name}
		for _, s := range r.withAndWithoutShadow(turns, work) {
			row = append(row, int(ms(s.median())), int(ms(s.at(0))), int(ms(s.at(1))))
		}
		table.Add(row...)
	}
	add("From create to ACTIVE, 3 computes", 15, func() { c.Boot(cloud.Boot{}) })
	c.Disable(cloud.Hosts...)
	r.addFleet(fleet{1000, true})
	add("One request, 1,000 hosts", 9, func() { r.place(1) })
	r.must(report.AsTable.Print(os.Stdout, table, nil))
}

// withAndWithoutShadow times the work by turns, alone first. A shadow starts before both, so that both follow the same pause.
func (r *run) withAndWithoutShadow(turns int, work func()) (all [2]samples) {
	inTurn(2, work) // stock has two workers to warm
	for range turns {
		r.cloud.StartCrossfill(conf, "--shadow").Stop()
		all[0] = append(all[0], inTurn(1, work)[0]...)
		shadow := r.cloud.StartCrossfill(conf, "--shadow")
		all[1] = append(all[1], inTurn(1, work)[0]...)
		shadow.AwaitLog("Shadow verdict")
		shadow.Stop()
	}
	slices.Sort(all[0])
	slices.Sort(all[1])
	return all
}
