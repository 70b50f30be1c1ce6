// Command crossfill replaces nova-scheduler, and packs servers onto fewer hosts.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func main() {
	if err := newRoot().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "crossfill:", err)
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "crossfill",
		Short:         "A replacement for nova-scheduler that packs servers onto fewer hosts",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newExperiment())
	root.AddCommand(newWorkflow())
	root.AddCommand(newBatch())
	return root
}
