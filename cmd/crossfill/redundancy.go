package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/core/whatif"
	"nova-crossfill/internal/operator/plans"
	"nova-crossfill/internal/study/sim"
)

func newRedundancy() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "redundancy [HOST...]",
		Short: "Say whether the servers of each host and zone would find a place if it were lost",
		Long: "Try the loss of each host and each zone: its servers are evacuated to any enabled host, and no other server moves.\n" +
			"Given a host, print its evacuations in order. Nothing is changed.\n" +
			"--without, --add, --ratio and --mix ask what if, and can be combined.",
		Example: "  crossfill redundancy\n  crossfill redundancy compute7\n  crossfill redundancy --without compute7 --mix m1.small=30,m1.large=10",
	}
	var w whatIf
	asPlanner(cmd, func(ctx context.Context, p *planning, hosts []string) error {
		if w.project != "" && len(w.Mix) == 0 {
			return errors.New("--project is that of the servers of --mix, so give both")
		}
		if i := slices.IndexFunc(hosts, func(name string) bool { return slices.Contains(w.Without, name) }); i >= 0 {
			return fmt.Errorf("%q cannot be lost, since --without has taken it away", hosts[i])
		}
		actual, flavors, unreserved, err := w.lookForPlan(ctx, p)
		if err != nil {
			return err
		}
		c, err := whatif.Suppose(actual, w.Question, unreserved)
		if err != nil {
			return err
		}
		if err := errors.Join(checkHosts(&c.Cloud, hosts), c.Boot(flavors)); err != nil {
			return err
		}
		shown := plans.NewRedundancyIf(actual, c, hosts, p.notes)
		printSupposed(p.stderr, *p.format, shown.Supposed)
		return p.print(shown.Table(), shown, nil)
	})
	whatIfFlags(cmd, &w, "suppose these new servers, placed as the scheduler would")
	return cmd
}

// lookForPlan reads the cloud or the files, with what the question needs of them.
func (w *whatIf) lookForPlan(ctx context.Context, p *planning) (c *moves.Cloud, flavors []whatif.Flavor, unreserved whatif.Unreserved, err error) {
	if p.service != nil && !w.IsZero() {
		if flavors, unreserved, err = w.readForPlan(ctx, p); err != nil {
			return nil, nil, nil, err
		}
	}
	if c, err = p.look(ctx, nil); err == nil {
		err = w.checkHosts(c.Hosts)
	}
	if err == nil && p.service == nil && len(w.Ratios)+len(w.Mix) > 0 {
		flavors, unreserved, err = sim.LoadForQuestion(p.files.paths(), c, w.Question, w.project)
	}
	return c, flavors, unreserved, err
}

func (w *whatIf) readForPlan(ctx context.Context, p *planning) (fillers []whatif.Flavor, _ whatif.Unreserved, _ error) {
	if err := p.service.Load(ctx); err != nil {
		return nil, nil, err
	}
	if len(w.Mix) > 0 {
		flavors, err := p.operator.flavors(ctx, w.Flavors())
		if err != nil {
			return nil, nil, err
		}
		// A full host must be known, to say what stopped a server.
		if err := p.service.ReadFullHosts(ctx); err != nil {
			return nil, nil, err
		}
		for _, flavor := range flavors {
			filler, err := w.filler(ctx, p.operator, p.service, flavor)
			if err != nil {
				return nil, nil, err
			}
			fillers = append(fillers, filler)
		}
	}
	unreserved, err := w.read(ctx, p.operator, p.service)
	return fillers, unreserved, err
}
