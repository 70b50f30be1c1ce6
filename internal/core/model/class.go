package model

import (
	"regexp"
	"slices"
	"sync"
)

// Class is a resource class, and its index in a Resources vector.
type Class int

// The classes that nearly every request has. ClassNamed numbers the others.
const (
	VCPU Class = iota
	MemoryMB
	DiskGB
	// Bandwidth is a flavor's network limit in Mbit/s. Placement knows nothing of it.
	Bandwidth
)

var classes = struct {
	sync.Mutex
	names []string
}{names: []string{"VCPU", "MEMORY_MB", "DISK_GB", "BANDWIDTH_MBPS"}}

// ClassNamed returns the class of that name, numbering it if it is new. The
// number is never given back, so a name from a tenant goes to KnownClass.
func ClassNamed(name string) Class {
	classes.Lock()
	defer classes.Unlock()
	if i := slices.Index(classes.names, name); i >= 0 {
		return Class(i)
	}
	classes.names = append(classes.names, name)
	return Class(len(classes.names) - 1)
}

// KnownClass returns the class of that name if a host or a flavor has had it.
func KnownClass(name string) (Class, bool) {
	classes.Lock()
	defer classes.Unlock()
	i := slices.Index(classes.names, name)
	return Class(i), i >= 0
}

func (c Class) String() string {
	classes.Lock()
	defer classes.Unlock()
	return classes.names[c]
}

var placementClass = regexp.MustCompile(`^(CUSTOM_[A-Z0-9_]{1,248}|[VP]CPU|MEMORY_MB|DISK_GB|[VP]GPU|FPGA|PCI_DEVICE|` +
	`SRIOV_NET_VF|IPV4_ADDRESS|VGPU_DISPLAY_HEAD|MEM_ENCRYPTION_CONTEXT|NUMA_(SOCKET|CORE|THREAD|MEMORY_MB)|` +
	`NET_BW_[EI]GR_KILOBIT_PER_SEC|NET_PACKET_RATE_([EI]GR_)?KILOPACKET_PER_SEC)$`)

// IsPlacementClass reports whether name is a standard resource class, or a well-formed custom one.
func IsPlacementClass(name string) bool { return placementClass.MatchString(name) }
