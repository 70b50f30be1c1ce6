package model

// NUMACell is one NUMA node of a host.
type NUMACell struct {
	ID int
	// Socket is Unknown if the host does not report it.
	Socket int

	SharedCPUs    int64 // how many CPUs serve unpinned guests
	SharedUsed    int64
	DedicatedCPUs int64
	DedicatedFree int64
	// Overlap is set if the same CPUs serve both kinds of guest, as with vcpu_pin_set.
	Overlap bool
	// Threads is the most that a core has, and FreeThreads how many of each core can still be pinned.
	Threads     uint8
	FreeThreads []uint8

	MemoryMB     int64
	MemoryUsedMB int64
	Pages        []PagePool
	Networks     Networks
}

// Unknown stands for a NUMA node or a socket that is not reported.
const Unknown = -1

// PagePool is a NUMA node's memory pages of one size.
type PagePool struct{ SizeKB, Total, Used, Reserved int64 }

// Networks is what a guest needs, or what is wired to a NUMA node.
type Networks struct {
	Physnets []string
	Tunneled bool
}

// PCIPool is a host's free PCI devices of one kind.
type PCIPool struct {
	Count int64
	// NUMANode is Unknown for devices that are on none.
	NUMANode int
	// Tags includes vendor_id and product_id.
	Tags map[string]string
}

// GuestCell is one NUMA node of a guest.
type GuestCell struct {
	ID            int
	SharedCPUs    int64
	DedicatedCPUs int64
	MemoryMB      int64
	// PageKB is a page size, one of the kinds of page below, or 0 if the guest asks for none.
	PageKB       int64
	CPUPolicy    string
	ThreadPolicy string
}

// The kinds of page that GuestCell.PageKB can hold in place of a size.
const (
	SmallPages = -1
	LargePages = -2
	AnyPages   = -3
)

// PCIRequest asks for devices that match any one of Specs.
type PCIRequest struct {
	// ID starts the suffixes of the request's groups in Placement. It is empty for a port's device.
	ID         string
	Count      int64
	Specs      []map[string]string
	NUMAPolicy string
}
