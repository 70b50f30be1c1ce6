// Package fleet keeps the state of the cloud in memory: what it has read from
// nova's databases and from Placement, and the claims made since.
//
// That state may be behind. So a host is checked against both before it is
// given out, and both are read again before a refusal.
package fleet

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"nova-crossfill/internal/core/load"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/service/coalesce"
)

// Options says how to read what a host leaves out.
type Options struct {
	Nodes object.NodeOptions
	// BandwidthMbps is the link speed of a host whose aggregates give none; 0 if unknown.
	BandwidthMbps int64
	// ScarceTraits are kept for the servers that require them, as a flavor's are.
	ScarceTraits []string
	// BuildPatience is how long a build may take before it counts as stuck; 0 for ever.
	BuildPatience time.Duration
}

// Fleet is safe for concurrent use.
type Fleet struct {
	nova      Nova
	placement Placement
	options   Options
	log       logrus.FieldLogger

	queue queue

	// mu is never held across I/O.
	mu    sync.Mutex
	clock moment
	// state has the hosts sorted by name and node, so that every process breaks ties alike.
	state       model.State
	census      model.Census
	recruits    recruits
	readings    *load.Readings
	entries     map[string]*entry // by node UUID
	cells       map[string]*cell
	memberships map[string]*model.Membership // by host name
	providers   map[string]*provider
	trees       map[string][]*provider // by the root's UUID, the root first
	// listedAggregates are the pools' aggregates whose members have been read.
	listedAggregates map[string]bool
	// listed is set once the whole fleet has been read, with the inventories in doubt.
	listed bool
	// due has the hosts whose providers are to be read again.
	due      map[*entry]struct{}
	inFlight map[*claim]struct{}
	// holds counts those that this process has taken.
	holds uint64

	reads      coalesce.Reads[read, struct{}]
	setReads   coalesce.Reads[read, model.Set]
	usageReads coalesce.Reads[string, usage]
	surveys    coalesce.Reads[string, []model.Provider]
}

// read names a read that concurrent callers share.
type read struct{ what, of string }

// moment orders the reads and claims of one process. Each read takes one as it
// begins, so that a slow read cannot undo a newer one, or a claim.
type moment uint64

// New returns an empty fleet, for Load to fill.
func New(nova Nova, placement Placement, options Options, log logrus.FieldLogger) *Fleet {
	return &Fleet{
		nova: nova, placement: placement, options: options, log: log,
		entries: map[string]*entry{}, cells: map[string]*cell{}, recruits: recruits{byServer: map[string]db.Recruit{}},
		providers: map[string]*provider{}, trees: map[string][]*provider{},
		listedAggregates: map[string]bool{}, due: map[*entry]struct{}{}, inFlight: map[*claim]struct{}{},
	}
}

func (f *Fleet) share(what, of string, do func() error) error {
	_, err := f.reads.Do(read{what, of}, func() (struct{}, error) { return struct{}{}, do() })
	return err
}

func (f *Fleet) begin() moment {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tick()
}

func remove[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(items, func(other T) bool { return other == item })
}

// State returns the cloud as it is now.
func (f *Fleet) State() model.State {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.snapshot()
}

// Host returns the host with that node UUID, or nil.
func (f *Fleet) Host(uuid string) *model.Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e := f.entries[uuid]; e != nil {
		return f.state.Hosts[e.slot]
	}
	return nil
}

// Reported returns the hosts as nova's databases have them, without Placement's
// usage or any claim. That is all that the stock scheduler's filters would see.
func (f *Fleet) Reported() []*model.Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	hosts := make([]*model.Host, len(f.entries))
	for _, e := range f.entries {
		hosts[e.slot] = e.reported()
	}
	return hosts
}

// The methods below need mu held.

func (f *Fleet) tick() moment {
	f.clock++
	return f.clock
}

func (f *Fleet) snapshot() model.State {
	return model.State{Hosts: slices.Clone(f.state.Hosts), Pools: f.state.Pools, Outlook: f.census.Outlook()}
}

// publish replaces the host that decisions see.
func (f *Fleet) publish(e *entry) {
	if e != nil && f.entries[e.row.UUID] == e {
		h := e.host(f.trees[e.row.UUID])
		h.Growth = f.recruits.growthOn(h)
		f.census.Replace(f.state.Hosts[e.slot], h)
		f.state.Hosts[e.slot] = h
	}
}

// reindex sorts and publishes all hosts, after some came or went.
func (f *Fleet) reindex() {
	sorted := slices.SortedFunc(maps.Values(f.entries), func(a, b *entry) int {
		x, y := &a.row, &b.row
		return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Node, y.Node), cmp.Compare(x.UUID, y.UUID))
	})
	for _, h := range f.state.Hosts {
		f.census.Replace(h, nil)
	}
	f.state.Hosts = make([]*model.Host, len(sorted))
	for slot, e := range sorted {
		e.slot = slot
		f.publish(e)
	}
}

// forget drops a host. The caller calls reindex.
func (f *Fleet) forget(e *entry) {
	delete(f.entries, e.row.UUID)
	delete(f.due, e)
}
