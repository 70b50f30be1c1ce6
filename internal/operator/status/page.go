package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"nova-crossfill/internal/core/load"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/report"
)

// mostRows keeps a heat map readable, and its page quick to open.
const mostRows = 80

// Page has what the screen has, with longer lists, and the heat maps.
func (r *Report) Page(title string) *report.Page {
	page := &report.Page{Title: title}
	page.Text(r.headline() + ".")
	total := r.Total
	peak := unknown
	if total.Busy != nil {
		peak = vcpus(total.Busy.Peak)
	}
	page.Figures(
		report.Figure{Value: fmt.Sprintf("%d of %d", total.Hosts.InUse, total.Hosts.All()), Meaning: "hosts in use"},
		report.Figure{Value: percent(total.RAMMB.Share()), Meaning: "of the RAM is given out"},
		report.Figure{
			Value:   fmt.Sprintf("%s of %d", asRead(total, peak).Text, total.VCPUs.Allocated),
			Meaning: "vCPUs busy at the peak",
		},
		report.Figure{Value: asRead(total, strconv.Itoa(len(total.Hot))).Text, Meaning: "hot hosts"},
	)
	for _, line := range r.next(onPage) {
		page.Text(line)
	}
	if total.Busy != nil {
		page.Heading("Load")
		page.Text("A row has the busy vCPUs of the servers that are there now, as a share of the threads.")
		page.Chart(r.hostHeat())
	}
	if len(total.Hot) > 0 {
		page.Heading("Hot hosts")
		page.Table(r.hotHosts())
	}
	page.Heading("Zones")
	zones := r.zones(onPage)
	zones.Notes = append(zones.Notes, r.warnings(onPage)...)
	page.Table(zones)
	if total.Busy != nil && len(r.Zones) > 1 {
		page.Chart(r.zoneHeat())
	}
	return page
}

func (r *Report) hotHosts() report.Table {
	hot := r.Total.Hot
	t := report.Table{Header: []string{"Host", "Threads", "Peak", "When", "Busiest servers, and their vCPUs then"}}
	for _, h := range hot[:min(len(hot), onPage.hot)] {
		t.Add(h.Host, h.Threads, number(percent(h.Share())), peakTime(h), busiest(h))
	}
	if len(hot) > onPage.hot {
		t.Notes = []string{fmt.Sprintf("These are the hottest %d of %d. -f json has all.", onPage.hot, len(hot))}
	}
	return t
}

func heat(title string) report.Heat {
	return report.Heat{Title: title, XLabel: "hours ago", From: -load.Window.Hours(), Hot: model.HotShare}
}

func heatRow(label string, unread int, steps []float64, threads int64) report.HeatRow {
	row := report.HeatRow{Name: name(label)}
	if unread > 0 {
		row.Name += fmt.Sprintf(" (%d unread)", unread)
	}
	for _, vcpus := range steps {
		row.Shares = append(row.Shares, vcpus/float64(max(1, threads)))
	}
	return row
}

func (r *Report) hostHeat() report.Heat {
	hosts := slices.DeleteFunc(slices.Clone(r.cloud.Hosts), func(h *model.Host) bool { return len(h.Servers) == 0 })
	slices.SortStableFunc(hosts, func(a, b *model.Host) int { return cmp.Compare(peakShare(b), peakShare(a)) })
	chart := heat("Hosts with servers, the busiest first")
	group := func(row int) string { return "Zone " + r.cloud.Zone(hosts[row]) }
	if len(hosts) > mostRows {
		const top = mostRows / 2
		groups := []string{
			fmt.Sprintf("The busiest %d", top),
			fmt.Sprintf("An even sample of the other %d", len(hosts)-top),
		}
		group = func(row int) string { return groups[row/top] }
		rest := hosts[top:]
		hosts = slices.Clone(hosts[:top])
		for i := range top {
			hosts = append(hosts, rest[i*(len(rest)-1)/(top-1)])
		}
	} else {
		slices.SortStableFunc(hosts, func(a, b *model.Host) int {
			return cmp.Compare(r.cloud.Zone(a), r.cloud.Zone(b))
		})
	}
	for i, h := range hosts {
		busy := h.Busy()
		row := heatRow(h.Name, busy.Unknown, busy.Steps, h.Threads())
		row.Group = group(i)
		chart.Rows = append(chart.Rows, row)
	}
	return chart
}

func peakShare(h *model.Host) float64 {
	if h.Use == nil {
		return 0
	}
	return h.Use.Peak / float64(max(1, h.Threads()))
}

func (r *Report) zoneHeat() report.Heat {
	chart := heat("Zones, by the threads of their hosts with servers")
	for _, z := range r.urgentZones(mostRows) {
		if z.Busy != nil {
			chart.Rows = append(chart.Rows, heatRow(z.Name, z.UnreadServers, z.Busy.Steps, z.Threads))
		} else if z.UnreadServers > 0 {
			chart.Rows = append(chart.Rows, heatRow(z.Name, z.UnreadServers, nil, z.Threads))
		}
	}
	return chart
}
