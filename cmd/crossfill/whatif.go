package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/whatif"
	"nova-crossfill/internal/operator/plans"
	"nova-crossfill/internal/operator/source"
	"nova-crossfill/internal/report"
)

// whatIfFlags suppose another cloud. It follows whatever sets the command's RunE.
func whatIfFlags(cmd *cobra.Command, q *source.Question, mixUsage string) {
	flags := cmd.Flags()
	without := flags.StringSlice("without", nil, "suppose that this `HOST` is gone, and its servers are on the others; may be repeated")
	add := flags.StringSlice("add", nil, "suppose N more empty hosts like this one, as `HOST=N`; may be repeated")
	ratios := flags.StringSlice("ratio", nil, "suppose this allocation ratio on every host, as `CLASS=RATIO`; may be repeated")
	mix := flags.StringSlice("mix", nil, mixUsage+", as `FLAVOR=N,...`")
	flags.StringVar(&q.Project, "project", "", "the project's `ID`, where aggregates are kept for some projects")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if q.Question, err = whatif.Parse(*without, *add, *ratios, *mix); err != nil {
			return err
		}
		return run(cmd, args)
	}
}

// printSupposed is for CSV, which has no place for it.
func printSupposed(stderr io.Writer, format report.Format, supposed *plans.Supposed) {
	if format == report.AsCSV && supposed != nil {
		frame := supposed.Frame(report.Table{})
		for _, line := range append([]string{frame.Title}, frame.Notes...) {
			fmt.Fprintln(stderr, report.Printable(line))
		}
	}
}
