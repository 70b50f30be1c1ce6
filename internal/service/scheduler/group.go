package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy"
	"nova-crossfill/internal/openstack/nova/object"
)

var errLockLost = errors.New("the broker kept dropping the server group's lock")

const maxLockLosses = 5

// placeInGroup holds the group's lock from the reading of its members to the
// claim, so that every process sees what the last one did.
func (t *task) placeInGroup(ctx context.Context) (err error) {
	if t.req.Group != nil && !t.claiming {
		err = t.readMembers(ctx)
	}
	if err != nil {
		return err
	}
	if t.req.Group == nil || !t.claiming {
		return t.place(ctx, func() error { return nil })
	}
	for range maxLockLosses {
		if err = t.placeLocked(ctx); !errors.Is(err, errLockLost) {
			break
		}
	}
	return err
}

func (t *task) placeLocked(ctx context.Context) error {
	lock, err := t.Bus.Lock(ctx, "crossfill.group."+t.req.Group.UUID)
	if err != nil {
		return fmt.Errorf("%w: %w", errBroker, err)
	}
	defer lock.Release()
	if err := t.readMembers(ctx); err != nil {
		return err
	}
	return t.place(ctx, func() error {
		if !lock.Held(ctx) {
			return errLockLost
		}
		return nil
	})
}

// readMembers replaces conductor's list, which is as old as the request.
func (t *task) readMembers(ctx context.Context) error {
	group := t.req.Group
	uuids, err := t.DB.GroupMembers(ctx, group.UUID)
	if err != nil {
		return err
	}
	stored := make(map[string]bool, len(uuids))
	for _, id := range uuids {
		stored[id] = true
	}
	for _, m := range group.Members {
		if !stored[m.UUID] {
			uuids = append(uuids, m.UUID)
		}
	}
	if group.Members, err = t.locate(ctx, uuids, group.Policy.Hard()); err != nil {
		return err
	}
	group.Occupied = model.Occupancy(group.Members)
	if t.req.Hint(policy.Hint) == "" {
		return nil
	}
	return t.readMembersRequests(ctx, group.Members)
}

// readMembersRequests gives a batch policy its ledger: what each placed member once asked for.
func (t *task) readMembersRequests(ctx context.Context, members []model.Member) error {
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
