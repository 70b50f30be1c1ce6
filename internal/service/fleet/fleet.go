// Package fleet keeps the cloud's hosts in memory, and keeps that view fresh.
//
// The view only proposes. A host is confirmed against the databases and
// Placement before it is given out, and both are read again before a refusal.
package fleet

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/openstack/placement"
	"nova-crossfill/internal/service/coalesce"
)

// Options says how to read what a host leaves out.
type Options struct {
	Ratios option.Ratios
	// BandwidthMbps is the link speed of a host whose aggregates give none; 0 if unknown.
	BandwidthMbps int64
}

// Fleet is safe for concurrent use.
type Fleet struct {
	db        *db.DB
	placement *placement.Client
	options   Options
	log       logrus.FieldLogger

	// mu is never held across I/O. A decision and the hold on its hosts are
	// made under it, so concurrent requests pack as tightly as serial ones.
	mu      sync.Mutex
	entries map[string]*entry // by node UUID
	// hosts is sorted by name and node, so that every process breaks ties alike.
	hosts       []*model.Host
	cells       map[string]*cell
	memberships map[string]*model.Membership // by host name
	// due has the hosts whose stock is to be read again.
	due map[*entry]struct{}
	// listed is set once Placement has said whether it has sharing providers.
	listed, sharing bool

	reloads    coalesce.Reads[string, struct{}]
	stockReads coalesce.Reads[stockRead, struct{}]
	traitReads coalesce.Reads[string, model.Traits]
	usageReads coalesce.Reads[string, model.Resources]
	offerReads coalesce.Reads[string, *model.Offers]
}

// New returns an empty fleet, for Load to fill.
func New(database *db.DB, client *placement.Client, options Options, log logrus.FieldLogger) *Fleet {
	return &Fleet{
		db: database, placement: client, options: options, log: log,
		entries: map[string]*entry{}, cells: map[string]*cell{}, due: map[*entry]struct{}{},
	}
}

// Hosts returns every host as it is now.
func (f *Fleet) Hosts() []*model.Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.hosts)
}

// Host returns the host with that node UUID, or nil.
func (f *Fleet) Host(uuid string) *model.Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e := f.entries[uuid]; e != nil {
		return f.hosts[e.slot]
	}
	return nil
}

// Sharing reports whether a server's resources may come from outside its host's provider tree.
func (f *Fleet) Sharing() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sharing || !f.listed
}

// publish replaces the host that decisions see. The caller holds mu.
func (f *Fleet) publish(e *entry) {
	if f.entries[e.row.UUID] == e {
		f.hosts[e.slot] = e.host()
	}
}

// reindex sorts and publishes all hosts, after some came or went. The caller holds mu.
func (f *Fleet) reindex() {
	sorted := slices.SortedFunc(maps.Values(f.entries), func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.row.Name, b.row.Name), cmp.Compare(a.row.Node, b.row.Node), cmp.Compare(a.row.UUID, b.row.UUID))
	})
	f.hosts = make([]*model.Host, len(sorted))
	for slot, e := range sorted {
		e.slot, f.hosts[slot] = slot, e.host()
	}
}

// forget drops a host. The caller holds mu, and calls reindex.
func (f *Fleet) forget(e *entry) {
	delete(f.entries, e.row.UUID)
	delete(f.due, e)
}

func compareName(h *model.Host, name string) int { return cmp.Compare(h.Name, name) }
