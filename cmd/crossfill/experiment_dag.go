package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/report"
	"nova-crossfill/internal/study/experiment"
	"nova-crossfill/internal/tenant/workflow/plan"
)

func newExperimentDAG() *cobra.Command {
	var sweep experiment.Sweep
	cmd := &cobra.Command{
		Use:   "dag",
		Short: "Sweep the hosts' failure rates: RSDRS against HEFT and a naive backup rule",
		Long: `Plan the same random workflows by each method while the highest failure rate of
a host rises from 3.5 to 7.5 in a million hours, and replay every failure of one
host against each plan. The default sizes are the paper's.`,
		Example: "  crossfill experiment dag --html dag.html",
		Args:    noArgs,
	}
	format, charts := formatFlag(cmd), chartFlags(cmd)
	cmd.Flags().IntVar(&sweep.Tasks, "tasks", 100, "tasks in a workflow")
	cmd.Flags().IntVar(&sweep.Hosts, "host-count", 20, "hosts, of one core each")
	cmd.Flags().IntVar(&sweep.Workflows, "workflows", 20, "random workflows at each rate")
	cmd.Flags().Uint64Var(&sweep.Seed, "seed", 1, "the seed of the random workflows")
	cmd.Flags().Float64Var(&sweep.Slack, "slack", plan.DefaultSlack, "for rsdrs and naive, the share of its run time by which a task may finish later on a more reliable host")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(
			flagBetween("tasks", sweep.Tasks, 1, 10_000),
			flagBetween("host-count", sweep.Hosts, 2, 1000),
			flagBetween("workflows", sweep.Workflows, 1, 10_000),
			flagBetween("slack", sweep.Slack, 0, 1e9)); err != nil {
			return err
		}
		progress := report.NewProgress(cmd.ErrOrStderr(), "planning", len(experiment.HighestRates)*len(experiment.Methods))
		points, err := sweep.Run(func() { progress.Add(1) })
		progress.Done()
		if err != nil {
			return err
		}
		document := struct {
			experiment.Sweep
			Points []experiment.Point `json:"points"`
		}{sweep, points}
		if err := format.Print(cmd.OutOrStdout(), sweep.Table(points), document); err != nil {
			return err
		}
		return charts.save(sweep.Page(points), experiment.CostChart(points))
	}
	return cmd
}
