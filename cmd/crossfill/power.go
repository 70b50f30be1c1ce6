package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/operator/mover"
	"nova-crossfill/internal/operator/plans"
)

func newPower() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "power",
		Short: "Switch idle hosts off, and on again when the reserve runs low",
		Long: "Name the idle hosts that can be switched off, and those that must come on again.\n" +
			"Each command gets the host's name as its last argument, with no shell. A host that someone else has disabled is left alone.",
		Example: "  crossfill power\n  crossfill power --reserve 2 --apply --off-command 'bmc off' --on-command 'bmc on'",
		Args:    noArgs,
	}
	var reserve moves.Reserve
	cmd.Flags().IntVar(&reserve.Idle, "reserve", 1, "the `number` of idle hosts to keep on, of each cell, set of aggregates and set of resource classes")
	cmd.Flags().IntVar(&reserve.Spare, "spare", 1, "the `number` of host failures that the hosts left on must be able to absorb")
	offLine := cmd.Flags().String("off-command", "", "the `command` that switches a host off")
	onLine := cmd.Flags().String("on-command", "", "the `command` that switches a host on")
	p := asPlanner(cmd, func(ctx context.Context, p *planning, _ []string) (err error) {
		if reserve.Idle < 0 {
			return fmt.Errorf("--reserve is %d: use 0 or more", reserve.Idle)
		}
		if err := checkSpare(reserve.Spare); err != nil {
			return err
		}
		var on, off mover.Action
		if p.apply {
			if *offLine == "" || *onLine == "" {
				return misuse(cmd, errors.New("--apply needs both --off-command and --on-command"))
			}
			if off, err = mover.Command(*offLine, p.stderr); err != nil {
				return fmt.Errorf("--off-command: %w", err)
			}
			if on, err = mover.Command(*onLine, p.stderr); err != nil {
				return fmt.Errorf("--on-command: %w", err)
			}
		}
		c, err := p.look(ctx, nil)
		if err != nil {
			return err
		}
		areOff := mover.WithReason(p.reasons, mover.PoweredOff, mover.PoweringOff)
		plan := c.Power(areOff, reserve)
		shown := plans.NewPower(c, len(areOff), plan, p.notes)
		if err := p.print(shown.Table(), shown, nil); err != nil {
			return err
		}
		if !p.apply {
			p.remind(len(plan.On) + len(plan.Off))
			return nil
		}
		return p.mover.Power(ctx, plan, on, off)
	})
	p.applies(cmd)
	p.waitsForHosts(cmd)
	return cmd
}
