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
			"The history goes back as far as nova's own rows do, archived ones included.\n" +
			"With prometheus_url, also write use.csv.gz, with the servers' load in the last week.",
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
		if cloud.NoUse != nil {
			fmt.Fprintln(l.Stderr, "There will be no use file:", report.PrintableLine(cloud.NoUse.Error()))
		}
		manifest, err := snapshot.Write(args[0], cloud, *anonymous)
		if err != nil {
			return err
		}
		return format.Print(cmd.OutOrStdout(), snapshotTable(args[0], manifest), manifest)
	})
	return cmd
}

func snapshotTable(folder string, manifest snapshot.Manifest) report.Table {
	hosts := filepath.Join(folder, "hosts.csv")
	vms := filepath.Join(folder, "vms.csv")
	table := report.Table{Header: []string{"File", "Rows"}}
	table.Add(hosts, manifest.Hosts)
	table.Add(vms, manifest.VMs)
	next := fmt.Sprintf("Next: crossfill compare --hosts %s --vms %s", hosts, vms)
	if manifest.UseRows > 0 {
		use := filepath.Join(folder, snapshot.UseFile)
		table.Add(use, manifest.UseRows)
		next += " --use " + use
	}
	table.Notes = []string{next + " --config-file NOVA_CONF --html report.html"}
	if len(manifest.ClassesLeftOut) > 0 {
		leftOut := strings.Join(manifest.ClassesLeftOut, ", ")
		table.Notes = append(table.Notes, "The files have no room for these resource classes: "+leftOut)
	}
	return table
}
