package main

import "github.com/spf13/cobra"

func newWorkflow() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workflow",
		Short: "Plan and run a graph of tasks that outlives the failure of a host",
		Example: `  crossfill workflow plan examples/survey.yaml --hosts examples/survey-hosts.csv
  crossfill workflow run examples/workflow-primes.yaml`,
		// Without these two, cobra takes a misspelt subcommand for a success.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newWorkflowPlan())
	cmd.AddCommand(newWorkflowRun())
	return cmd
}
