package mover

import (
	"context"
	"errors"
	"slices"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
)

// mostPasses ends a run in a cloud whose boots keep filling the hosts that were freed.
const mostPasses = 3

// Reopened supposes that the hosts which a consolidation has disabled are enabled again.
func Reopened(c *moves.Cloud, reasons map[string]string) *moves.Cloud {
	after := *c
	after.Hosts = slices.Clone(c.Hosts)
	for i, h := range c.Hosts {
		if reasons[h.Name] == Consolidating && c.Up(h) {
			after.Hosts[i] = h.Enabled(c.Now)
		}
	}
	return &after
}

// Consolidate follows the plan, and makes another where it must. A host is disabled only while its servers are leaving.
func (m *Mover) Consolidate(ctx context.Context, plan *moves.Plan, limits moves.Limits) (err error) {
	defer func() {
		err = errors.Join(err, m.enable(context.WithoutCancel(ctx), Consolidating, WithReason(m.reasons, Consolidating)...))
	}()
	for passes, budget := 0, limits.Moves; len(plan.Moves) > 0; {
		spared := slices.DeleteFunc(WithReason(m.reasons, Consolidating), func(host string) bool {
			return slices.Contains(plan.Emptied, host) && !slices.ContainsFunc(plan.Moves, func(move moves.Move) bool { return move.To == host })
		})
		if err := m.enable(ctx, Consolidating, spared...); err != nil {
			return err
		}
		whole, err := m.carryOut(ctx, plan.Moves, plan.Emptied)
		if err != nil {
			return err
		}
		c, err := m.Look(ctx, plan.Emptied)
		if err != nil {
			return err
		}
		if whole {
			refilled := slices.ContainsFunc(c.Hosts, func(h *model.Host) bool { return len(h.Servers) > 0 && slices.Contains(plan.Emptied, h.Name) })
			if passes++; !refilled || passes == mostPasses {
				return nil
			}
		}
		limits.Moves = budget - m.made
		plan = Reopened(c, m.reasons).Consolidate(limits)
		m.say("planned again; moves left: %d", len(plan.Moves))
	}
	return nil
}
