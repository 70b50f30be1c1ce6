package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/whatif"
	"nova-crossfill/internal/openstack/nova/prefilter"
	"nova-crossfill/internal/operator/capacity"
	"nova-crossfill/internal/operator/plans"
	"nova-crossfill/internal/report"
)

func newCapacity() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capacity",
		Short: "Say how many more of each flavor fit, and what runs out first",
		Long: "Fill the live cloud with each flavor in turn, in memory, through the scheduler's own filters. Nothing is claimed.\n" +
			"A host is suitable if it takes the flavor, or could if it were emptier.\n" +
			"Stranded is what the suitable hosts would still have free once no more of that flavor fit.\n" +
			"--without, --add, --ratio and --mix ask what if, and can be combined.",
		Example: "  crossfill capacity\n  crossfill capacity --flavor m1.large --by aggregate -f csv\n" +
			"  crossfill capacity --without compute7 --add compute9=2 --ratio VCPU=4\n  crossfill capacity --mix m1.small=3,m1.large=1",
		Args: noArgs,
	}
	var s survey
	cmd.Flags().StringArrayVar(&s.refs, "flavor", nil, "a flavor's `name` or ID; may be repeated (default: all)")
	by := cmd.Flags().String("by", "zone", "count by zone, aggregate or cloud")
	format := formatFlag(cmd)
	asOperator(cmd, func(ctx context.Context, o *operator, _ []string) error {
		scopes := map[string]capacity.Scopes{"zone": capacity.ByZone(o.options.DefaultZone), "aggregate": capacity.ByAggregate, "cloud": capacity.Whole}[*by]
		if scopes == nil {
			return fmt.Errorf("--by %q: use zone, aggregate or cloud", *by)
		}
		if len(s.Mix) > 0 && len(s.refs) > 0 {
			return errors.New("give --flavor to count flavors one by one, or --mix to count sets of them, but not both")
		}
		s.operator, s.refs = o, append(s.refs, s.Flavors()...)
		c, flavors, err := s.look(ctx)
		if err != nil {
			return err
		}
		rows, err := s.count(c, flavors, scopes)
		if err != nil {
			return err
		}
		supposed := plans.NewSupposed(c)
		table := supposed.Frame(capacity.Table(rows))
		if len(s.Mix) > 0 {
			table.Header[3] = "More sets that fit"
		}
		printSupposed(o.stderr, *format, supposed)
		return format.Print(cmd.OutOrStdout(), table, rows)
	})
	whatIfFlags(cmd, &s.whatIf, "count whole sets of these servers, placed as the scheduler would")
	return cmd
}

// survey is one run of capacity.
type survey struct {
	*operator
	whatIf
	// refs names the flavors. It is empty for all.
	refs []string
}

func (s *survey) look(ctx context.Context) (c *whatif.Cloud, fillers []whatif.Flavor, _ error) {
	flavors, err := s.flavors(ctx, s.refs)
	if err != nil {
		return nil, nil, err
	}
	service, err := s.loadWhole(ctx)
	if err != nil {
		return nil, nil, err
	}
	unreserved, err := s.read(ctx, s.operator, service)
	if err != nil {
		return nil, nil, err
	}
	progress := report.NewProgress(s.stderr, "asking Placement", len(flavors))
	defer progress.Done()
	for _, flavor := range flavors {
		if filler, err := s.filler(ctx, s.operator, service, flavor); err == nil {
			fillers = append(fillers, filler)
		} else if err := s.leaveOut(flavor.Name, err); err != nil {
			return nil, nil, err
		}
		progress.Add(1)
	}
	actual, bareMetal, err := service.ReadForFilling(ctx, len(s.Without) > 0)
	if err != nil {
		return nil, nil, err
	}
	if c, err = whatif.Suppose(actual, s.Question, unreserved); err != nil {
		return nil, nil, err
	}
	c.Hosts = append(c.Hosts, bareMetal...)
	return c, fillers, nil
}

func (s *survey) count(c *whatif.Cloud, flavors []whatif.Flavor, scopes capacity.Scopes) ([]capacity.Row, error) {
	rows := []capacity.Row{}
	if len(s.Mix) > 0 {
		counted, err := capacity.CountSets(c, flavors, scopes)
		return append(rows, counted...), err
	}
	progress := report.NewProgress(s.stderr, "flavors", len(flavors))
	defer progress.Done()
	for _, flavor := range flavors {
		if counted, err := capacity.Count(c, flavor, scopes); err == nil {
			rows = append(rows, counted...)
		} else if err := s.leaveOut(flavor.Request.Flavor.Name, err); err != nil {
			return nil, err
		}
		progress.Add(1)
	}
	return rows, nil
}

// leaveOut turns an error into a warning if it is the fault of one flavor, which nobody has asked for by name.
func (s *survey) leaveOut(flavor string, err error) error {
	if len(s.refs) > 0 || isOutage(err) || errors.Is(err, prefilter.ErrNoTenantHosts) {
		return err
	}
	fmt.Fprintf(s.stderr, "Leaving out flavor %q: %v\n", flavor, err)
	return nil
}
