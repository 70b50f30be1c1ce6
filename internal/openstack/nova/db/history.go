package db

import (
	"context"
	"database/sql"
	"time"

	"nova-crossfill/internal/core/model"
)

// Lifetime is a server that has run.
type Lifetime struct {
	UUID, Name, ProjectID string
	// Host and Node are its last.
	Host, Node string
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
		// A server on no host has been shelved.
		err := c.pool.each(ctx, `SELECT i.uuid, COALESCE(i.display_name, ''), COALESCE(i.project_id, ''), COALESCE(i.host, ''), COALESCE(i.node, ''),
			COALESCE(i.vcpus, 0), COALESCE(i.memory_mb, 0),
			IF(b.instance_uuid IS NULL, COALESCE(i.root_gb, 0), 0) + COALESCE(i.ephemeral_gb, 0), i.created_at,
			IF(i.host IS NULL, COALESCE(s.shelved, i.deleted_at, i.updated_at), i.deleted_at), e.specs
			FROM `+prefix+`instances i
			LEFT JOIN (SELECT DISTINCT instance_uuid FROM `+prefix+`block_device_mapping WHERE boot_index = 0 AND destination_type = 'volume') b
				ON b.instance_uuid = i.uuid
			LEFT JOIN (SELECT instance_uuid, MAX(`+extraSpecsOfE+`) AS specs FROM `+prefix+`instance_extra e WHERE `+hasBandwidth+` GROUP BY instance_uuid) e
				ON e.instance_uuid = i.uuid
			LEFT JOIN (SELECT m.instance_uuid, CAST(LEFT(MAX(m.value), 19) AS DATETIME) AS shelved FROM `+prefix+`instance_system_metadata m
				WHERE m.key = 'shelved_at' GROUP BY m.instance_uuid) s ON s.instance_uuid = i.uuid
			WHERE i.launched_at IS NOT NULL AND i.created_at IS NOT NULL AND NOT COALESCE(i.hidden, 0)`, nil,
			[]any{&l.UUID, &l.Name, &l.ProjectID, &l.Host, &l.Node, &vcpus, &ram, &disk, &l.Created, &left, &specs}, func() {
				l.Size, l.Left = model.Resources{vcpus, ram, disk, bandwidthOf(specs)}, left.Time
				visit(l)
			})
		if err != nil {
			return err
		}
	}
	return nil
}
