package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"nova-crossfill/internal/model"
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

// Lifetime is a server that has run.
type Lifetime struct {
	UUID, Name string
	// Size is that of its last flavor, without the root disk if it boots from a volume.
	Size    model.Resources
	Created time.Time
	// Left is zero if it is still on a host.
	Left time.Time
}

// historyTimeout allows for a table of millions of rows.
const historyTimeout = 30 * time.Minute

// EachLifetime visits every server that has run in the cell, archived ones too.
func (c Cell) EachLifetime(ctx context.Context, visit func(Lifetime)) error {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	for _, prefix := range []string{"", "shadow_"} {
		var (
			l                Lifetime
			vcpus, ram, disk int64
			left             sql.NullTime
			specs            sql.RawBytes
		)
		// The archive has no indexes, so its side tables are read once each and not for each server.
		// A server on no host has been shelved, most likely when its row last changed.
		err := c.pool.each(ctx, `SELECT i.uuid, COALESCE(i.display_name, ''), COALESCE(i.vcpus, 0), COALESCE(i.memory_mb, 0),
			IF(b.instance_uuid IS NULL, COALESCE(i.root_gb, 0), 0) + COALESCE(i.ephemeral_gb, 0), i.created_at,
			IF(i.host IS NULL, COALESCE(i.deleted_at, i.updated_at), i.deleted_at), e.specs
			FROM `+prefix+`instances i
			LEFT JOIN (SELECT DISTINCT instance_uuid FROM `+prefix+`block_device_mapping WHERE boot_index = 0 AND destination_type = 'volume') b
				ON b.instance_uuid = i.uuid
			LEFT JOIN (SELECT instance_uuid, MAX(`+extraSpecsOfE+`) AS specs FROM `+prefix+`instance_extra e WHERE `+hasBandwidth+` GROUP BY instance_uuid) e
				ON e.instance_uuid = i.uuid
			WHERE i.launched_at IS NOT NULL AND i.created_at IS NOT NULL AND NOT COALESCE(i.hidden, 0)`, nil,
			[]any{&l.UUID, &l.Name, &vcpus, &ram, &disk, &l.Created, &left, &specs}, func() {
				l.Size, l.Left = model.Resources{vcpus, ram, disk, bandwidthOf(specs)}, left.Time
				visit(l)
			})
		if err != nil {
			return err
		}
	}
	return nil
}
