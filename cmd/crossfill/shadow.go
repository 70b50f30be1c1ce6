package main

import (
	"context"
	"io"
	"os"
	"os/signal"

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

var verdictMeanings = map[scheduler.Verdict]string{
	scheduler.Same:     "both chose the same host",
	scheduler.Tie:      "stock chose a host that weighs the same",
	scheduler.Differs:  "stock chose a valid host that crossfill ranks lower",
	scheduler.Rejected: "stock chose a host that crossfill rejects",
	scheduler.Unknown:  "the choices could not be compared; the log says why",
}

// shadowRun prints the totals when it is stopped, also by Ctrl-C.
func shadowRun(out io.Writer, format report.Format) runner {
	return func(service *scheduler.Service, ctx context.Context, ready func()) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
		counts, err := service.Shadow(ctx, ready)
		if err != nil {
			return err
		}
		table := report.Table{Header: []string{"Verdict", "Requests", "Meaning"}}
		totals := map[scheduler.Verdict]int{}
		for _, verdict := range scheduler.Verdicts {
			totals[verdict] = counts[verdict]
			table.Add(verdict, counts[verdict], verdictMeanings[verdict])
		}
		return format.Print(out, table, totals)
	}
}
