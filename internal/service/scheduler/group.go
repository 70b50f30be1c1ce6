package scheduler

import (
	"context"
	"encoding/json"
	"fmt"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/service/placer"
)

// groups keeps server groups' locks in the broker, and reads their members from the API database.
type groups struct{ Cloud }

func (g groups) Members(ctx context.Context, group string) ([]string, error) {
	return g.DB.GroupMembers(ctx, group)
}

func (g groups) Lock(ctx context.Context, group string) (placer.Lock, error) {
	lock, err := g.Bus.Lock(ctx, "crossfill.group."+group)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errBroker, err)
	}
	return lock, nil
}

// describeMembers gives a batch policy its ledger: what each placed member once asked for.
func (t *task) describeMembers(ctx context.Context, members []model.Member) error {
	var placed []string
	byUUID := map[string]*model.Member{}
	for i, m := range members {
		if len(m.Hosts) > 0 {
			placed, byUUID[m.UUID] = append(placed, m.UUID), &members[i]
		}
	}
	return t.DB.EachSpec(ctx, placed, func(id string, raw json.RawMessage) {
		spec, err := object.DecodeSpec(raw, t.rules.Release)
		var req *model.Request
		if err == nil {
			req, err = spec.Request([]string{id})
		}
		switch m := byUUID[id]; {
		case err != nil:
			t.log.Warnf("Planning without the hints of member %s: %v", id, err)
		case m != nil && req.ProjectID == t.req.ProjectID:
			m.Hints, m.Demand = req.Hints, req.Demand
		}
	})
}
