package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/report"
)

// Chart shows the hosts that each policy uses.
func (c *Comparison) Chart() report.Chart {
	chart := report.Bars{
		Title:  "Hosts in use: fewer is better",
		XLabel: "hosts",
		Legend: []string{"crossfill", "stock nova", "the paper's procedure"},
		Marks:  []report.Mark{{Label: fmt.Sprintf("lower bound: %.*f", c.countDecimals(), c.bound()), At: c.bound()}},
	}
	if c.Trials[0].Timed() {
		chart.XLabel = "hosts, mean over time"
	}
	colours := map[Policy]int{RAM: 1, Nova: 1, NovaPack: 1, Paper: 2}
	roles := map[Policy]string{Nova: "nova's defaults", NovaPack: "nova tuned to pack", CrossFill: "the swap alone", Batch: "planned as a batch"}
	for _, o := range c.Trials[0].Outcomes {
		hosts := c.over(o.Policy, meanHosts)
		var notes []string
		if role, ok := roles[o.Policy]; ok {
			notes = append(notes, "· "+role)
		}
		if refused := c.over(o.Policy, refusals).Mean; refused > 0 {
			notes = append(notes, fmt.Sprintf("· %.*f refused", min(len(c.Trials)-1, 1), refused))
		}
		chart.Bars = append(chart.Bars, report.Bar{
			Label: string(o.Policy), Value: hosts.Mean, Low: hosts.Min, High: hosts.Max,
			Note: strings.Join(notes, " "), Colour: colours[o.Policy],
		})
	}
	return chart
}

// Page returns the whole report.
func (c *Comparison) Page() *report.Page {
	first := c.Trials[0]
	page := &report.Page{Title: "What crossfill saves"}
	page.Text(c.Describe())
	figures := []report.Figure{c.headline(CrossFill, Nova, "with nova's defaults, from the swap alone"),
		c.headline(CrossFill, NovaPack, "with nova tuned to pack, from the swap alone")}
	if slices.ContainsFunc(first.Outcomes, func(o *Outcome) bool { return o.Policy == Batch }) {
		figures = append(figures, c.headline(Batch, NovaPack, "with nova tuned to pack, if VMs come as batches"))
	}
	page.Figures(figures...)
	page.Chart(c.Chart())
	hosts, resources := c.Tables()
	page.Table(hosts)
	if first.Timed() {
		page.Heading("Over time")
		page.Chart(first.overTime())
	}
	page.Heading("Resources")
	page.Table(resources)

	page.Heading("Each host's fill")
	text := "One tile is one host, and each bar in it one resource. The fullest hosts come first. Point at a tile for its name."
	if first.Timed() {
		text += " This is the instant of highest demand."
	}
	if len(c.Trials) > 1 {
		text += " This is the first seed."
	}
	page.Text(text)
	for _, o := range first.Outcomes {
		page.Chart(first.fill(o))
	}

	page.Heading("The policies")
	legend := report.Table{Header: []string{"policy", "what it is"}, Notes: []string{
		"Every row runs the service's own filters and weighers. The replay knows nothing of NUMA, server groups, zones or build times."}}
	for _, o := range first.Outcomes {
		legend.Add(o.Policy, meanings[o.Policy])
	}
	page.Table(legend)
	return page
}

func (c *Comparison) headline(policy, peer Policy, meaning string) report.Figure {
	phrase := c.against(policy, peer)
	last := strings.LastIndexByte(phrase, ' ')
	return report.Figure{Value: phrase[:last], Meaning: phrase[last+1:] + " " + meaning}
}

func (t Trial) overTime() report.Chart {
	start := t.instants[0].at
	unit, name := 1.0, "seconds"
	if span := t.instants[len(t.instants)-1].at - start; span > 7*86400 {
		unit, name = 86400, "days"
	} else if span > 3*3600 {
		unit, name = 3600, "hours"
	}
	chart := report.Lines{Title: "Hosts in use over time", XLabel: name + " since the first arrival", YLabel: "hosts"}
	add := func(name string, curve Curve, dashed bool) {
		series := report.Series{Name: name, Dashed: dashed}
		for _, sample := range t.samples(curve) {
			series.X, series.Y = append(series.X, (sample.At-start)/unit), append(series.Y, float64(sample.HostsUsed))
		}
		chart.Series = append(chart.Series, series)
	}
	for _, o := range t.Outcomes {
		add(string(o.Policy), o.InUse, false)
	}
	add("lower bound", t.Bound, true)
	return chart
}

func (s *Scenario) fill(o *Outcome) report.Chart {
	var chart report.Tiles
	for _, class := range s.classes {
		chart.Legend = append(chart.Legend, label(class))
	}
	inUse := 0
	for i, used := range o.used {
		tile := report.Tile{Name: s.Hosts[i].Name}
		if !used.IsZero() {
			inUse++
			for _, class := range s.classes {
				tile.Shares = append(tile.Shares, share(used[class], s.capacity[i][class]))
			}
		}
		chart.Tiles = append(chart.Tiles, tile)
	}
	fullness := func(t report.Tile) (sum float64) {
		for _, share := range t.Shares {
			sum += share
		}
		return sum
	}
	slices.SortStableFunc(chart.Tiles, func(a, b report.Tile) int { return cmp.Compare(fullness(b), fullness(a)) })
	chart.Title = fmt.Sprintf("%s: %d of %s in use", o.Policy, inUse, counted(len(s.Hosts), "host"))
	return chart
}
