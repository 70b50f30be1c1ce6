package main

import "github.com/spf13/cobra"

func newWorkflow() *cobra.Command {
	return newGroup("workflow", "Plan and run a graph of tasks that outlives the failure of a host",
		"  crossfill workflow plan examples/survey.yaml --hosts examples/survey-hosts.csv\n  crossfill workflow run examples/workflow-primes.yaml",
		newWorkflowPlan(), newWorkflowRun())
}
