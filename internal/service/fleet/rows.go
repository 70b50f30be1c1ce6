package fleet

import (
	"context"
	"slices"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/openstack/nova/object"
)

const malformedRow model.Reason = "set aside for a malformed row"

// rowRead is one reading of some or all of a cell's nodes.
type rowRead struct {
	began  time.Time
	pulses []db.Pulse
	// rows has the nodes whose digest has changed, by UUID.
	rows map[string]*nodeRow
}

type nodeRow struct {
	host      model.Host
	bandwidth int64
	// built has the servers claimed by this process that the cell now has on the node.
	built []string
}

// readRows brings the given nodes of a cell up to date, or all of them if uuids is nil.
func (f *Fleet) readRows(ctx context.Context, cellUUID string, uuids []string) {
	f.mu.Lock()
	c := f.cells[cellUUID]
	if c == nil {
		f.mu.Unlock()
		return
	}
	source := c.Cell
	f.mu.Unlock()

	read, err := f.fetchRows(ctx, source, uuids)
	if ctx.Err() != nil {
		return
	}
	if err == nil {
		f.applyRows(c, uuids, read)
	}
	// Only a reading of the whole cell can vouch for all of its hosts.
	if err != nil || uuids == nil {
		f.noteCell(cellUUID, err)
	}
}

func (f *Fleet) fetchRows(ctx context.Context, c db.Cell, uuids []string) (rowRead, error) {
	read := rowRead{began: time.Now(), rows: map[string]*nodeRow{}}
	if c.Err != nil {
		return read, c.Err
	}
	quick, cancel := context.WithTimeout(ctx, cellPatience)
	defer cancel()
	var err error
	if read.pulses, err = c.Pulses(quick, uuids); err != nil {
		return read, err
	}
	changed, claimed := f.changedNodes(read.pulses)

	type place struct{ host, node string }
	byPlace := map[place]*nodeRow{}
	var names []string
	err = c.EachNode(ctx, changed, func(uuid string, node *object.Node) {
		host, err := node.Host(f.options.Ratios)
		if err != nil {
			f.log.Warnf("Setting compute node %s aside: %v", uuid, err)
			host = &model.Host{UUID: uuid, Facts: &model.Facts{}, Aside: malformedRow}
		}
		row := &nodeRow{host: *host}
		read.rows[uuid], byPlace[place{host.Name, host.Node}] = row, row
		names = append(names, host.Name)
	})
	if err != nil {
		return read, err
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return read, c.EachResident(ctx, names, f.anyLinkSpeed(names), func(r db.Resident) {
		row := byPlace[place{r.Host, r.Node}]
		if row == nil {
			return
		}
		if since := &row.host.Load.InUseSince; since.IsZero() || r.Created.Before(*since) {
			*since = r.Created
		}
		row.bandwidth += r.BandwidthMbps
		if claimed[r.UUID] {
			row.built = append(row.built, r.UUID)
		}
	})
}

// changedNodes returns the nodes whose rows must be read, and the servers that this process awaits on them.
func (f *Fleet) changedNodes(pulses []db.Pulse) (changed []string, claimed map[string]bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	claimed = map[string]bool{}
	for _, p := range pulses {
		e := f.entries[p.UUID]
		if e != nil && e.digest == p.Digest {
			continue
		}
		changed = append(changed, p.UUID)
		if e != nil {
			for _, c := range e.claims {
				claimed[c.consumer] = true
			}
		}
	}
	return changed, claimed
}

func (f *Fleet) applyRows(c *cell, asked []string, read rowRead) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cells[c.UUID] != c {
		return
	}
	var touched []*entry
	reorder := false
	for _, pulse := range read.pulses {
		e, row := f.entries[pulse.UUID], read.rows[pulse.UUID]
		if e == nil && row != nil {
			e = &entry{}
			f.entries[pulse.UUID], reorder = e, true
		}
		if e == nil || read.began.Before(e.rowAt) {
			continue
		}
		e.cell, e.rowAt = c, read.began
		if row == nil && e.row.Service == pulse.Service {
			continue
		}
		if e.row.Service.Disabled != pulse.Service.Disabled {
			// nova mirrors the flag in a trait.
			f.readSoon(e, wholeProvider)
		}
		if row != nil {
			reorder = reorder || e.row.Name != row.host.Name || e.row.Node != row.host.Node
			f.setRow(e, row, pulse.Digest, read.began)
		}
		e.row.Service, e.row.Cell = pulse.Service, c.UUID
		touched = append(touched, e)
	}

	forgetIfUnseen := func(e *entry) {
		if e != nil && e.cell == c && e.rowAt.Before(read.began) {
			f.forget(e)
			reorder = true
		}
	}
	for _, uuid := range asked {
		forgetIfUnseen(f.entries[uuid])
	}
	if asked == nil {
		c.readAt = read.began
		for _, e := range f.entries {
			forgetIfUnseen(e)
		}
	}
	if reorder {
		f.reindex()
		return
	}
	for _, e := range touched {
		f.publish(e)
	}
}

func (f *Fleet) setRow(e *entry, row *nodeRow, digest db.Digest, now time.Time) {
	switch {
	case e.digest.Inventory != digest.Inventory:
		f.readSoon(e, wholeProvider)
	case e.digest.Usage != digest.Usage:
		f.readSoon(e, usageOnly)
	}
	before := e.row.Load
	e.row, e.digest, e.bandwidthUsed = row.host, digest, row.bandwidth
	e.row.Load.LastFailure = before.LastFailure
	if e.row.Load.FailedBuilds > before.FailedBuilds {
		e.row.Load.LastFailure = now
	}
	e.row.Aggregates = f.memberships[e.row.Name]
	e.linkMbps = f.linkSpeed(e.row.Aggregates)
	for _, c := range e.claims {
		c.built = c.built || slices.Contains(row.built, c.consumer)
	}
}
