package db

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// ServiceVersion returns the version of nova's conductors, which tells the
// release. Before any conductor has started it goes by the other services, and
// it is 0 if there are none.
func (d *DB) ServiceVersion(ctx context.Context) (int, error) {
	var version int
	// Rows of conductors long gone stay behind with their old versions, so the highest counts.
	err := d.main.each(ctx, "SELECT COALESCE(MAX(IF(`binary` = 'nova-conductor', version, NULL)), MAX(version), 0) FROM services WHERE deleted = 0",
		nil, []any{&version}, func() {})
	return version, err
}

// Report marks the nova-scheduler service of a host as up, and makes its record if there is none.
func (d *DB) Report(ctx context.Context, host string, now time.Time) error {
	now = now.UTC().Truncate(time.Second)
	const update = "report_count = report_count + 1, last_seen_up = ?, updated_at = ?"
	changed, err := d.main.exec(ctx, "UPDATE services SET "+update+" WHERE host = ? AND `binary` = 'nova-scheduler' AND deleted = 0", now, now, host)
	if err != nil || changed > 0 {
		return err
	}
	// A version above the cloud's own would keep the stock scheduler from starting again.
	version, err := d.ServiceVersion(ctx)
	if err != nil {
		return err
	}
	_, err = d.main.exec(ctx, "INSERT INTO services (uuid, host, `binary`, topic, version, report_count, disabled, forced_down, deleted, created_at, updated_at, last_seen_up)"+
		" VALUES (?, ?, 'nova-scheduler', 'scheduler', ?, 0, 0, 0, 0, ?, ?, ?) ON DUPLICATE KEY UPDATE "+update,
		uuid.NewString(), host, version, now, now, now, now, now)
	return err
}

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
