package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/openstack/nova/prefilter"
	"nova-crossfill/internal/operator/capacity"
	"nova-crossfill/internal/report"
	"nova-crossfill/internal/service/explain"
)

func newCapacity() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capacity",
		Short: "Say how many more of each flavor fit, and what runs out first",
		Long: "Fill the live cloud with each flavor in turn, in memory, through the scheduler's own filters. Nothing is claimed.\n" +
			"Stranded is what the hosts would still have free once no more of that flavor fit.",
		Example: "  crossfill capacity\n  crossfill capacity --flavor m1.large --by aggregate -f csv",
		Args:    noArgs,
	}
	refs := cmd.Flags().StringArray("flavor", nil, "a flavor's `name` or ID; may be repeated (default: all)")
	by := cmd.Flags().String("by", "zone", "count by zone, aggregate or cloud")
	project := cmd.Flags().String("project", "", "the project's `ID`, where aggregates are kept for some projects")
	format := formatFlag(cmd)
	asOperator(cmd, func(ctx context.Context, o *operator, _ []string) error {
		scopes := map[string]capacity.Scopes{"zone": capacity.ByZone(o.options.DefaultZone), "aggregate": capacity.ByAggregate, "cloud": capacity.Whole}[*by]
		if scopes == nil {
			return fmt.Errorf("--by %q: use zone, aggregate or cloud", *by)
		}
		flavors, err := o.flavors(ctx, *refs)
		if err != nil {
			return err
		}
		if err := o.checkProject(ctx, *project); err != nil {
			return err
		}
		service, err := o.loadWhole(ctx)
		if err != nil {
			return err
		}
		rows := []capacity.Row{}
		table := report.Table{Header: []string{"Flavor", "Scope", "Hosts", "More that fit", "Runs out first", "Stranded"}}
		progress := report.NewProgress(o.stderr, "flavors", len(flavors))
		defer progress.Done()
		for _, flavor := range flavors {
			draft := &object.Draft{Flavor: flavor.Flavor, FlavorID: flavor.ID, Count: 1, ProjectID: *project, PCI: o.pci}
			o.warnOfOmissions(draft)
			var counted []capacity.Row
			fill, err := service.Filler(ctx, draft)
			if err == nil {
				counted, err = capacity.Count(flavor.Name, service.Hosts(), scopes, fill)
			}
			if err != nil && (len(*refs) > 0 || isOutage(err) || errors.Is(err, prefilter.ErrNoTenantHosts)) {
				return err
			} else if err != nil {
				fmt.Fprintf(o.stderr, "Leaving out flavor %q: %v\n", flavor.Name, err)
			}
			rows = append(rows, counted...)
			progress.Add(1)
		}
		progress.Done()
		for _, row := range rows {
			table.Add(row.Flavor, row.Scope, row.Hosts, row.Fit, row.RunsOut, explain.Amounts(row.Stranded))
		}
		return format.Print(cmd.OutOrStdout(), table, rows)
	})
	return cmd
}
