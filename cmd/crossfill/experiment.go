package main

import "github.com/spf13/cobra"

func newExperiment() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "experiment",
		Short:   "Repeat the experiments of the papers that the algorithms come from",
		Example: "  crossfill experiment packing --html packing.html",
		// Without a Run, cobra answers a mistyped name with help and success.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newExperimentGrid())
	return cmd
}
