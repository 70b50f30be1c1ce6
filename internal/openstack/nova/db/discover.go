package db

import (
	"context"
	"time"
)

// FirstScheduler returns the first host, by name, whose scheduler has been seen since the given time.
func (d *DB) FirstScheduler(ctx context.Context, since time.Time) (string, error) {
	var host string
	err := d.main.each(ctx, "SELECT host FROM services WHERE `binary` = 'nova-scheduler' AND deleted = 0 AND NOT COALESCE(forced_down, 0)"+
		" AND COALESCE(last_seen_up, created_at) >= ? ORDER BY BINARY host LIMIT 1", []any{since.UTC()}, []any{&host}, func() {})
	return host, err
}

// DiscoverHosts maps the cell's new compute hosts to it, and returns their names.
func (d *DB) DiscoverHosts(ctx context.Context, cell Cell, now time.Time) ([]string, error) {
	var (
		host            string
		unmapped, added []string
	)
	err := cell.pool.each(ctx, "SELECT DISTINCT host FROM compute_nodes WHERE deleted = 0 AND mapped < 1 AND host IS NOT NULL",
		nil, []any{&host}, func() { unmapped = append(unmapped, host) })
	if err != nil {
		return nil, err
	}
	for _, host := range unmapped {
		// Another scheduler, or nova-manage, may be doing the same.
		inserted, err := d.api.exec(ctx, "INSERT INTO host_mappings (host, cell_id, created_at) VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE id = id",
			host, cell.id, now.UTC().Truncate(time.Second))
		if err != nil {
			return added, err
		}
		if inserted > 0 {
			added = append(added, host)
		}
		if _, err := cell.pool.exec(ctx, "UPDATE compute_nodes SET mapped = 1 WHERE host = ? AND deleted = 0", host); err != nil {
			return added, err
		}
	}
	return added, nil
}
