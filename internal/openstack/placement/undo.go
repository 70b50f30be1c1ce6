package placement

import (
	"context"
	"maps"
)

// undone is the consumer as it was, to be written over the given generation.
func (c *Claim) undone(generation int64) holding {
	h := holding{Allocations: allocations{}, ProjectID: c.ProjectID, UserID: c.UserID, Generation: &generation}
	maps.Copy(h.Allocations, c.before.Allocations)
	return h
}

// Undo puts each consumer back as it was. It is for claims that nobody has been
// told of, whose consumers nothing else can have touched.
func (c *Client) Undo(ctx context.Context, claims []*Claim) error {
	known := map[string]holding{}
	for _, claim := range claims {
		if claim.state == applied {
			generation := int64(1)
			if claim.before.Generation != nil {
				generation += *claim.before.Generation
			}
			known[claim.Consumer] = claim.undone(generation)
		}
	}
	if len(known) == len(claims) && c.write(ctx, known) == nil {
		return nil
	}
	return c.UndoIfHeld(ctx, claims)
}

// UndoIfHeld puts back each consumer that holds exactly what its claim wrote. It may be repeated.
func (c *Client) UndoIfHeld(ctx context.Context, claims []*Claim) error {
	for _, claim := range claims {
		if claim.state == absent {
			continue
		}
		if err := c.undoIfHeld(ctx, claim); err != nil {
			return err
		}
		if claim.state == applied {
			claim.state = absent
		}
	}
	return nil
}

func (c *Client) undoIfHeld(ctx context.Context, claim *Claim) error {
	now, err := c.holding(ctx, claim.Consumer)
	same := func(a, b amounts) bool { return maps.Equal(a.Resources, b.Resources) }
	if err != nil || now.Generation == nil || !maps.EqualFunc(now.Allocations, claim.after().Allocations, same) {
		return err
	}
	return c.write(ctx, map[string]holding{claim.Consumer: claim.undone(*now.Generation)})
}
