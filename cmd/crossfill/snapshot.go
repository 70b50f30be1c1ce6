package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/operator/snapshot"
	"nova-crossfill/internal/operator/source"
	"nova-crossfill/internal/report"
)

func newSnapshot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot FOLDER",
		Short: "Write this cloud's hosts and history of servers, for compare and for plans",
		Long: "Write hosts.csv, vms.csv and snapshot.json from nova's databases and Placement, which are only read.\n" +
			"The history goes back as far as nova's own rows do, archived ones included.",
		Example: "  crossfill snapshot mine\n  crossfill compare --hosts mine/hosts.csv --vms mine/vms.csv --html mine.html",
		Args:    oneArg,
	}
	anonymous := cmd.Flags().Bool("anonymous", false, "put numbers in place of all names: of hosts, zones, servers, projects, groups, flavors, aggregates and custom traits")
	format := formatFlag(cmd)
	asOperator(cmd, func(ctx context.Context, l *source.Live, args []string) error {
		// Reading the history can take minutes.
		if err := snapshot.Prepare(args[0]); err != nil {
			return err
		}
		cloud, err := snapshot.Read(ctx, l)
		if err != nil {
			return err
		}
		manifest, err := snapshot.Write(args[0], cloud, *anonymous)
		if err != nil {
			return err
		}
		hosts, vms := filepath.Join(args[0], "hosts.csv"), filepath.Join(args[0], "vms.csv")
		table := report.Table{Header: []string{"File", "Rows"}, Notes: []string{
			fmt.Sprintf("Next: crossfill compare --hosts %s --vms %s --config-file NOVA_CONF --html report.html", hosts, vms),
		}}
		if len(manifest.ClassesLeftOut) > 0 {
			table.Notes = append(table.Notes, "The files have no room for these resource classes: "+strings.Join(manifest.ClassesLeftOut, ", "))
		}
		table.Add(hosts, manifest.Hosts)
		table.Add(vms, manifest.VMs)
		return format.Print(cmd.OutOrStdout(), table, manifest)
	})
	return cmd
}
