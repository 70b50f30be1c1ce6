package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"

	"nova-crossfill/internal/core/shadow"
	"nova-crossfill/internal/openstack/nova/conf"
	"nova-crossfill/internal/report"
	"nova-crossfill/internal/service/scheduler"
)

// keepOutOfStocksLog sends the log to stderr, since nova.conf's destinations are in use by nova-scheduler.
func keepOutOfStocksLog(c *conf.Config) {
	for name, value := range map[string]string{"log_file": "", "log_dir": "", "use_journal": "false", "use_syslog": "false", "use_stderr": "true"} {
		c.Set("DEFAULT", name, value)
	}
}

var verdictMeanings = map[shadow.Verdict]string{
	shadow.Same:     "both chose the same host",
	shadow.Tie:      "stock chose a host that weighs the same",
	shadow.Differs:  "stock chose a valid host that crossfill ranks lower",
	shadow.Rejected: "stock chose a host that crossfill rejects",
	shadow.Unknown:  "the choices could not be compared; the log says why",
}

// shadowRun prints the totals when it is stopped, also by Ctrl-C.
func shadowRun(out io.Writer, format report.Format) runner {
	return func(service *scheduler.Service, ctx context.Context, ready func()) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
		totals, err := service.Shadow(ctx, ready)
		if err != nil {
			return err
		}
		return printShadowTotals(out, format, totals)
	}
}

func printShadowTotals(out io.Writer, format report.Format, totals scheduler.ShadowTotals) error {
	table, document := report.Table{Header: []string{"Verdict", "Requests", "Meaning"}}, map[string]int{}
	for _, verdict := range shadow.Verdicts {
		document[string(verdict)] = totals.Verdicts[verdict]
		table.Add(verdict, totals.Verdicts[verdict], verdictMeanings[verdict])
	}
	for _, total := range []struct {
		name    string
		count   int
		meaning string
	}{
		{"hosts_in_use", totals.Hosts, "Hosts in use now"},
		{"hosts_with_crossfill", totals.HostsWithCrossfill, "Hosts that crossfill would have used"},
		{"servers_placed", totals.Placed, "Live servers that count on the host that crossfill chose"},
		{"servers_refused", totals.Refused, "Servers for which crossfill found no host"},
	} {
		document[total.name] = total.count
		table.Notes = append(table.Notes, fmt.Sprintf("%s: %d", total.meaning, total.count))
		if format == report.AsCSV { // It has no notes.
			table.Add(total.name, total.count, total.meaning)
		}
	}
	return format.Print(out, table, document)
}
