package model

import "time"

// Host is one compute node. An Ironic service has many, under one Name.
type Host struct {
	// Stock is that of the node's own resource provider, claims in flight
	// included. Its Bandwidth is the link speed and the flavors' sum.
	Stock
	Traits     Traits
	Aggregates *Membership
	Service    Service
	Load       Load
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
	// InUseSince is when the host's oldest server was created; zero if it has none.
	InUseSince time.Time
}

// Plus returns the load with one more server being built.
func (l Load) Plus(f *Flavor, now time.Time) Load {
	l.FreeRAMMB -= f.MemoryMB
	l.FreeDiskMB -= (f.RootGB + f.EphemeralGB) * 1024
	l.VCPUsUsed += f.VCPUs
	l.Instances++
	l.IOOps++
	if l.InUseSince.IsZero() {
		l.InUseSince = now
	}
	return l
}

// Label names a host, and its node if that differs.
func (h *Host) Label() string {
	if h.Node == h.Name {
		return h.Name
	}
	return h.Name + " (" + h.Node + ")"
}
