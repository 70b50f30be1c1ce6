// Command crossfill replaces nova-scheduler, and packs servers onto fewer hosts.
package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func main() {
	command := newRoot()
	// Deployment tools start the scheduler by this name, and their health probes look for it.
	if filepath.Base(os.Args[0]) == "nova-scheduler" {
		command = newServe()
		command.Use, command.SilenceUsage, command.SilenceErrors = "nova-scheduler", true, true
	}
	command.Version = version()
	os.Exit(finish(os.Stderr, command.Execute()))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "crossfill",
		Short:         "A replacement for nova-scheduler that packs servers onto fewer hosts",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newServe())
	root.AddCommand(newCompare())
	root.AddCommand(newPack())
	root.AddCommand(newCheck())
	root.AddCommand(newExplain(), newTry(), newCapacity(), newSnapshot())
	root.AddCommand(newExperiment())
	root.AddCommand(newWorkflow())
	root.AddCommand(newBatch())
	return root
}
