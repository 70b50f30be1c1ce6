package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/operator/mover"
	"nova-crossfill/internal/operator/plans"
	"nova-crossfill/internal/operator/source"
)

func newDrain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain HOST...",
		Short: "Empty hosts by live migration",
		Long: "Plan the moves that empty hosts, making room elsewhere first where it must.\n" +
			"With --apply the hosts are disabled, and stay so. It exits with 1 if a server cannot move.",
		Example: "  crossfill drain compute7\n  crossfill drain compute7 compute8 --apply",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return misuse(cmd, errors.New("name the hosts to empty"))
			}
			return nil
		},
	}
	partial := cmd.Flags().Bool("partial", false, "move what can move, even if a host cannot be emptied")
	asPlanner(cmd, func(ctx context.Context, p *planning, hosts []string) error {
		return drain(ctx, p, hosts, *partial)
	}).empties(cmd)
	return cmd
}

const howToEnable = "To use one again: openstack compute service set --enable HOST nova-compute"

func drain(ctx context.Context, p *planning, hosts []string, partial bool) error {
	c, _, err := p.read(ctx)
	if err != nil {
		return err
	}
	if err := source.CheckHosts(c.Hosts, hosts); err != nil {
		return err
	}
	if p.apply {
		c = mover.Patient(c, hosts)
	}
	plan := c.Drain(hosts, nil)
	refused := len(plan.Stuck) > 0 && !partial
	if refused {
		plan.Moves, plan.Concessions, plan.After = nil, nil, c.Hosts
	}
	if err := p.print(plans.New(c, plan, p.source.Notes()), "Draining hosts"); err != nil {
		return err
	}
	left := mover.Left{Stuck: plan.Stuck}
	switch {
	case refused && p.apply:
		fmt.Fprintln(p.stderr, "Nothing was changed: no server was moved, and no host was disabled.")
	case refused:
	case !p.apply:
		p.remind(len(hosts))
	default:
		left, err = p.mover.Drain(ctx, hosts, partial)
		p.sumUp(left)
		if err != nil {
			return err
		}
		fmt.Fprintln(p.stderr, "The hosts stay disabled.", howToEnable)
	}
	if len(left.Stuck) > 0 && !partial {
		return fmt.Errorf("%w, so the others stay too; --partial moves those that can", left.Err())
	}
	return left.Err()
}
