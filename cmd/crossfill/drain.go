package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/operator/plans"
	"nova-crossfill/internal/operator/source"
	"nova-crossfill/internal/report"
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
		c, err := p.look(ctx, hosts)
		if err == nil {
			err = source.CheckHosts(c.Hosts, hosts)
		}
		if err != nil {
			return err
		}
		plan := c.Drain(hosts, nil)
		stuck, refused := plan.Stuck, len(plan.Stuck) > 0 && !*partial
		if refused {
			plan.Moves, plan.After = nil, c.Hosts
		}
		shown := plans.New(c, plan, p.notes)
		if err := p.print(shown.Table(), shown, func(t report.Table) *report.Page { return shown.Page("Draining hosts", t) }); err != nil {
			return err
		}
		switch {
		case refused && p.apply:
			fmt.Fprintln(p.stderr, "Nothing was changed: no server was moved, and no host was disabled.")
		case refused:
		case !p.apply:
			p.remind(len(hosts))
		default:
			stuck, err = p.mover.Drain(ctx, hosts, *partial)
			if p.reportMoves(); err != nil {
				return err
			}
			fmt.Fprintln(p.stderr, strings.Join(append(plans.Left(stuck),
				"The hosts stay disabled. To use one again: openstack compute service set --enable HOST nova-compute"), "\n"))
		}
		switch left := report.Counted(len(stuck), "server"); {
		case len(stuck) == 0:
			return nil
		case *partial:
			return fmt.Errorf("%s cannot move", left)
		default:
			return fmt.Errorf("%s cannot move, so the others stay too; --partial moves those that can", left)
		}
	}).migrates(cmd)
	return cmd
}
