package mover

import (
	"context"

	"nova-crossfill/internal/core/moves"
)

// Drain disables the hosts, and moves their servers until none is left that can move. Unless partial,
// it stops as soon as one cannot. It returns those that stay. A host that is disabled already keeps its reason.
func (m *Mover) Drain(ctx context.Context, hosts []string, partial bool) ([]moves.Stuck, error) {
	for _, host := range hosts {
		if _, err := m.change(ctx, host, Drained, "", Consolidating); err != nil {
			return nil, err
		}
	}
	for {
		c, err := m.Look(ctx, hosts)
		if err != nil {
			return nil, err
		}
		plan := c.Drain(hosts, nil)
		if len(plan.Moves) == 0 || len(plan.Stuck) > 0 && !partial {
			return plan.Stuck, nil
		}
		if _, err := m.carryOut(ctx, plan.Moves, nil); err != nil {
			return nil, err
		}
	}
}
