// Command crossfill replaces nova-scheduler, and packs servers onto fewer hosts.
package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func main() {
	cmd := newProgram(os.Args[0])
	cmd.Version = version()
	os.Exit(finish(os.Stderr, cmd.Execute()))
}

// newProgram serves by default under nova's name, by which deployment tools start the scheduler and their
// health probes look for it. The commands stay, since a container may have the binary under no other name.
func newProgram(path string) *cobra.Command {
	if filepath.Base(path) != "nova-scheduler" {
		return newRoot()
	}
	cmd := newServe()
	cmd.Use = "nova-scheduler"
	return withCommands(cmd)
}

func newRoot() *cobra.Command {
	return withCommands(&cobra.Command{
		Use:     "crossfill",
		Short:   "A replacement for nova-scheduler that packs servers onto fewer hosts",
		Example: "  crossfill compare\n  sudo -u nova crossfill check",
	})
}

func withCommands(root *cobra.Command) *cobra.Command {
	root.SilenceUsage, root.SilenceErrors = true, true
	root.PersistentPreRunE = spareInputs
	root.SetFlagErrorFunc(misuse)
	for _, audience := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"On a controller:", []*cobra.Command{newCheck(), newServe(), newStatus(), newExplain(), newTry(), newCapacity(), newSnapshot()}},
		{"Moving servers, on a controller or on files:", []*cobra.Command{newDrain(), newMaintain(), newConsolidate(), newRebalance(), newRedundancy(), newEvacuate(), newPower(), newAutopilot()}},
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
