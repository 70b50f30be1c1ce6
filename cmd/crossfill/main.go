// Command crossfill replaces nova-scheduler, and packs servers onto fewer hosts.
package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func main() {
	cmd := newRoot()
	// Deployment tools start the scheduler by this name, and their health probes look for it.
	if filepath.Base(os.Args[0]) == "nova-scheduler" {
		cmd = newServe()
		cmd.Use, cmd.SilenceUsage, cmd.SilenceErrors = "nova-scheduler", true, true
		cmd.SetFlagErrorFunc(misuse)
	}
	cmd.Version = version()
	os.Exit(finish(os.Stderr, cmd.Execute()))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "crossfill",
		Short:         "A replacement for nova-scheduler that packs servers onto fewer hosts",
		Example:       "  crossfill compare\n  sudo -u nova crossfill check",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(misuse)
	for _, audience := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"On a controller:", []*cobra.Command{newCheck(), newServe(), newExplain(), newTry(), newCapacity(), newSnapshot()}},
		{"As a tenant:", []*cobra.Command{newBatch(), newWorkflow()}},
		{"With no cloud:", []*cobra.Command{newCompare(), newPack(), newExperiment()}},
	} {
		root.AddGroup(&cobra.Group{ID: audience.title, Title: audience.title})
		for _, cmd := range audience.commands {
			cmd.GroupID = audience.title
			root.AddCommand(cmd)
		}
	}
	return root
}
