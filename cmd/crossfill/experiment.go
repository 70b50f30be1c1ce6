package main

import (
	"github.com/spf13/cobra"

	"nova-crossfill/internal/report"
	"nova-crossfill/internal/study/sim"
)

func newExperiment() *cobra.Command {
	return newGroup("experiment", "Repeat the experiments of the papers that the algorithms come from",
		"  crossfill experiment packing --html packing.html", newExperimentPacking(), newExperimentGrid(), newExperimentDAG())
}

func newExperimentPacking() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "packing",
		Short: "Count the hosts that each policy uses for 10 to 200 VMs",
		Long: `Repeat the cross-fill paper's experiment: 100 hosts, 10 VM types, 10 to 200 VMs
and q = 0.9. The paper's table of VM types is lost, so the types are our own.`,
		Example: "  crossfill experiment packing --html packing.html",
		Args:    noArgs,
	}
	format, files := formatFlag(cmd), chartFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		progress := report.NewProgress(cmd.ErrOrStderr(), "packing", sim.ExperimentSteps)
		experiment, err := sim.RunExperiment(progress.Add)
		progress.Done()
		if err != nil {
			return err
		}
		if err := format.Print(cmd.OutOrStdout(), experiment.Table(), experiment); err != nil {
			return err
		}
		return files.save(experiment.Page(), experiment.Chart())
	}
	return cmd
}
