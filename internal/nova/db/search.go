package db

import (
	"context"
	"encoding/json"

	"nova-crossfill/internal/nova/object"
)

// everyCell visits the database of each cell, cell0 too.
func (d *DB) everyCell(ctx context.Context, visit func(*pool) error) error {
	cells, err := d.cells(ctx)
	for _, cell := range cells {
		if err == nil {
			err = cell.Err
		}
		if err == nil {
			err = visit(cell.pool)
		}
	}
	return err
}

// ServersNamed returns the UUIDs of the live servers with that name, in any project.
func (d *DB) ServersNamed(ctx context.Context, name string) ([]string, error) {
	var (
		uuid  string
		uuids []string
	)
	err := d.everyCell(ctx, func(p *pool) error {
		return p.each(ctx, "SELECT uuid FROM instances WHERE deleted = 0 AND BINARY display_name = BINARY ?", []any{name},
			[]any{&uuid}, func() { uuids = append(uuids, uuid) })
	})
	return uuids, err
}

// HasRequest reports whether any server has an action with that request id.
func (d *DB) HasRequest(ctx context.Context, id string) (found bool, err error) {
	err = d.everyCell(ctx, func(p *pool) error {
		return p.each(ctx, "SELECT 1 FROM instance_actions WHERE request_id = ? LIMIT 1", []any{id}, []any{new(int)}, func() { found = true })
	})
	return found, err
}

// Group returns a server group's policy and rules, or nil if there is no such group.
func (d *DB) Group(ctx context.Context, uuid string) (group *object.DraftGroup, err error) {
	var policy, rules string
	err = d.api.each(ctx, `SELECT COALESCE(p.policy, ''), COALESCE(p.rules, '{}') FROM instance_groups g
		LEFT JOIN instance_group_policy p ON p.group_id = g.id WHERE g.uuid = ?`, []any{uuid}, []any{&policy, &rules}, func() {
		group = &object.DraftGroup{UUID: uuid, Policy: policy}
	})
	if err == nil && group != nil {
		err = json.Unmarshal([]byte(rules), &group.Rules)
	}
	return group, err
}
