package fleet

import (
	"cmp"
	"slices"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/db"
)

// entry is all that is known of one compute node. Each "At" is when the read
// began that brought the fields above it, so that a slow read cannot undo a newer one.
type entry struct {
	slot int
	cell *cell

	// row has the names, Service, Load, Facts and Aggregates, from the databases.
	row           model.Host
	digest        db.Digest
	linkMbps      int64
	bandwidthUsed int64
	rowAt         time.Time

	// stock is Placement's, and counts each of claims exactly once.
	stock      model.Stock
	traits     model.Traits
	generation int64
	stockAt    time.Time

	// claims are this process's, until both Placement and the cell are seen to have them.
	claims     []*claim
	releasedAt time.Time

	next nextRead
}

// claim is a server that this process has put on a host.
type claim struct {
	consumer string
	amounts  model.Resources
	// consume adds the server to a host whose row does not count it yet.
	consume func(*model.Host) *model.Host
	// committedAt is zero while the claim is in flight.
	committedAt time.Time
	// built is set once the cell has the server on this host.
	built bool
}

// claimLifetime ends the wait for a server that holds its allocation and never builds.
const claimLifetime = 10 * time.Minute

// host builds the value that decisions see.
func (e *entry) host() *model.Host {
	base := e.row
	base.CellDisabled, base.Aside = e.cell.Disabled, cmp.Or(e.cell.down, e.row.Aside)
	if e.linkMbps > 0 {
		base.Used = model.Resources{model.Bandwidth: e.bandwidthUsed}
	}
	h := &base
	for _, c := range e.claims {
		if !c.built {
			h = c.consume(h)
		}
	}

	bandwidth := h.Used.Of(model.Bandwidth)
	h.Stock, h.Traits = e.stock, e.traits
	if e.linkMbps > 0 {
		h.Capacity, h.Used = h.Capacity.With(model.Bandwidth, e.linkMbps), h.Used.With(model.Bandwidth, bandwidth)
	}
	if h.MaxUnit == nil {
		// Placement's summaries leave max_unit out. nova sets it to the total.
		h.MaxUnit = model.Resources{model.VCPU: h.Facts.VCPUs, model.MemoryMB: h.Facts.RAMMB, model.DiskGB: h.Facts.DiskGB}
	}
	// The row lags behind other schedulers' claims too.
	h.Load.VCPUsUsed = max(h.Load.VCPUsUsed, h.Used.Of(model.VCPU))
	h.Load.FreeRAMMB = min(h.Load.FreeRAMMB, h.Facts.RAMMB-h.Used.Of(model.MemoryMB))
	h.Load.FreeDiskMB = min(h.Load.FreeDiskMB, (h.Facts.DiskGB-h.Used.Of(model.DiskGB))*1024)
	return h
}

func (e *entry) hold(c *claim) {
	e.claims = append(e.claims, c)
	e.stock.Used = e.stock.Used.Plus(c.amounts)
}

func (e *entry) release(c *claim, now time.Time) {
	if i := slices.Index(e.claims, c); i >= 0 {
		e.claims = slices.Delete(e.claims, i, i+1)
		e.stock.Used = e.stock.Used.Minus(c.amounts)
	}
	e.releasedAt = now
}

// setConsumers takes in Placement's allocations, from a read that began at the given time.
func (e *entry) setConsumers(consumers map[string]model.Resources, began time.Time) {
	if began.Before(e.stockAt) {
		return
	}
	var used model.Resources
	for _, amounts := range consumers {
		used = used.Plus(amounts)
	}
	e.claims = slices.DeleteFunc(e.claims, func(c *claim) bool {
		_, listed := consumers[c.consumer]
		if c.committedAt.IsZero() || !c.committedAt.Before(began) {
			if !listed {
				used = used.Plus(c.amounts)
			}
			return false
		}
		return !listed || c.built || began.Sub(c.committedAt) > claimLifetime
	})
	e.stock.Used, e.stockAt = used, began
}

// setSummary takes in a provider's summary. It reports false if the sum there
// cannot be squared with this process's claims, and so needs setConsumers.
func (e *entry) setSummary(p model.Provider, began time.Time) bool {
	if began.Before(e.stockAt) {
		return true
	}
	if !p.Capacity.Minus(e.stock.Capacity).IsZero() {
		e.stock.Capacity, e.stock.MaxUnit = p.Capacity, nil
	}
	e.traits = p.Traits
	if len(e.claims) > 0 || e.releasedAt.After(began) {
		return p.Used.Minus(e.stock.Used).IsZero()
	}
	e.stock.Used, e.stockAt = p.Used, began
	return true
}
