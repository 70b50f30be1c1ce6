package model

import "time"

// Host is one compute node. An Ironic service has many, under one Name.
type Host struct {
	// Inventory sums the node's provider tree, claims in flight included. Its
	// Bandwidth is the link speed and the flavors' sum, and its units are the root's.
	Inventory
	// Traits and MemberOf are the root provider's.
	Traits, MemberOf Set
	// Tree has the root and then its descendants. It is nil if the root is alone.
	Tree       []Provider
	Aggregates *Membership
	// Growth has an item for each affinity group that has lately got a member here.
	Growth []Growth
	// Projects sums up Servers.
	Projects ProjectUses
	// Use is nil without readings. It is set through WithReadings.
	Use     *Use `json:"-"`
	Service Service
	Load    Load
	// Facts is never nil. Hosts may share one.
	Facts *Facts

	Name string // the compute service's host
	Node string // the hypervisor's host name
	UUID string // of the compute node and of its resource provider
	Cell string // the cell's UUID

	// CellDisabled hosts take only the servers that conductor keeps in their cell.
	CellDisabled bool
	// Aside is set while the host's state cannot be known, and says why.
	Aside Reason
	// EnabledAt is when its service was last seen to be enabled again; zero if never.
	EnabledAt time.Time

	// Servers are changed through With, Without and SetServers.
	Servers []*Server
}

// Service is the state of a host's nova-compute service.
type Service struct {
	Disabled   bool
	ForcedDown bool
	// LastSeen is the last heartbeat, or the service's creation if it never sent one.
	LastSeen time.Time
}

// Load is a host's use as nova's own filters and weighers count it: by plain
// flavor sizes, and with no allocation ratio applied.
type Load struct {
	FreeRAMMB    int64
	FreeDiskMB   int64
	VCPUsUsed    int64
	Instances    int64
	IOOps        int64
	FailedBuilds int64
	// LastFailure is when FailedBuilds was last seen to grow.
	LastFailure time.Time
	// StuckBuilds counts the builds that have gone on for too long.
	StuckBuilds int64
	// InUseSince is when the host's oldest server was created; zero if it has none.
	InUseSince time.Time
}

// Label names a host, and its node if that differs.
func (h *Host) Label() string {
	if h.Node == h.Name {
		return h.Name
	}
	return h.Name + " (" + h.Node + ")"
}

// InUse reports whether the host has a server or a claim.
func (h *Host) InUse() bool { return len(h.Servers) > 0 || !h.Used.IsZero() }

// Classes returns the names of the resource classes that the host has in Placement.
func (h *Host) Classes() Set {
	var names []string
	for class := range h.Capacity.With(Bandwidth, 0).All() {
		names = append(names, class.String())
	}
	return SetOf(names...)
}

// Up reports whether the host's service is running, and its state is known.
func (h *Host) Up(now time.Time, downAfter time.Duration) bool {
	return h.Aside == "" && !h.Service.ForcedDown && now.Sub(h.Service.LastSeen) <= downAfter
}

// HasStrayClaim reports whether the host would be in use with all of its servers gone, as when one is on its way there.
func (h *Host) HasStrayClaim() bool {
	held := int64(0)
	for _, s := range h.Servers {
		held += s.On(h.UUID).Of(MemoryMB)
	}
	return h.Used.Of(MemoryMB) > held
}
