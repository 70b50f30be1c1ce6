package model

import (
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
)

// Facts is what a compute node reports about its hardware and hypervisor.
type Facts struct {
	// The weighers read the first fields of every host, so these stay together.
	VCPUs              int64
	CPUAllocationRatio float64
	HypervisorVersion  int64
	PCI                []PCIPool

	RAMMB               int64
	DiskGB              int64
	DiskUsedGB          int64
	RAMAllocationRatio  float64
	DiskAllocationRatio float64

	HypervisorType string
	// Platforms is the JSON of supported_instances: [["x86_64", "kvm", "hvm"], ...].
	Platforms string
	// CPUInfo is JSON, or whatever else the driver wrote.
	CPUInfo string
	Stats   Stats
	IP      netip.Addr
	Metrics []Metric
	// NUMA is empty for a host that reports no topology.
	NUMA []NUMACell
	// Row is the node's row as JSON. It is kept only for a site's Python classes.
	Row string
}

// Metric is a reading of one of the compute node's monitors.
type Metric struct {
	Name  string
	Value int64
}

// Metric returns the reading of that name.
func (f *Facts) Metric(name string) (int64, bool) {
	for _, m := range slices.Backward(f.Metrics) {
		if m.Name == name {
			return m.Value, true
		}
	}
	return 0, false
}

// Stats is a compute node's counters, packed into one string: every host has
// dozens, few requests read any, and a map for each would outweigh the rest of the fleet.
type Stats string

// StatsOf packs the counters.
func StatsOf(stats map[string]string) Stats {
	parts := make([]string, 0, 2*len(stats))
	for _, key := range slices.Sorted(maps.Keys(stats)) {
		parts = append(parts, key, stats[key])
	}
	return Stats(strings.Join(parts, "\x00"))
}

// Get returns one counter.
func (s Stats) Get(key string) (string, bool) {
	for rest := string(s); rest != ""; {
		var name, value string
		name, rest, _ = strings.Cut(rest, "\x00")
		value, rest, _ = strings.Cut(rest, "\x00")
		if name == key {
			return value, true
		}
	}
	return "", false
}

// OwnMemoryMB is what a full host needs for itself: 4 GB for its system and services, and
// a thirty-second of its RAM for QEMU and the page tables. A small host gives a quarter.
func OwnMemoryMB(totalMB int64) int64 { return min(4<<10+totalMB/32, totalMB/4) }

// Unreserved works out total - reserved of the CPUs, RAM and disk from their capacity and the node's own ratios.
func (f *Facts) Unreserved(capacity Resources) Resources {
	of := func(class Class, total int64, ratio float64) int64 {
		if ratio <= 0 {
			return total
		}
		return min(total, int64(math.Round(float64(capacity.Of(class))/ratio)))
	}
	threads := of(VCPU, f.VCPUs, f.CPUAllocationRatio)
	// With half of the threads reserved the ratio is wrong, and too few threads would make the host seem hot.
	if 2*threads <= f.VCPUs {
		threads = min(f.VCPUs, capacity.Of(VCPU))
	}
	return Resources{threads, of(MemoryMB, f.RAMMB, f.RAMAllocationRatio), of(DiskGB, f.DiskGB, f.DiskAllocationRatio)}
}

// RatiosInDoubt reports whether the node's ratios imply a reserve below zero, or one of a quarter or more.
// They are not Placement's if an operator set those alone, or on a new Zed node.
func (f *Facts) RatiosInDoubt(capacity Resources) bool {
	inDoubt := func(class Class, total int64, ratio float64) bool {
		if ratio <= 0 || capacity.Of(class) == 0 {
			return false
		}
		reserve := total - int64(math.Round(float64(capacity.Of(class))/ratio))
		return reserve < 0 || (ratio > 1 && 4*reserve >= total)
	}
	return inDoubt(VCPU, f.VCPUs, f.CPUAllocationRatio) ||
		inDoubt(MemoryMB, f.RAMMB, f.RAMAllocationRatio) ||
		inDoubt(DiskGB, f.DiskGB, f.DiskAllocationRatio)
}

// ForGuests takes from what is unreserved the memory that the host needs beyond its reserve.
func (f *Facts) ForGuests(unreserved Resources) Resources {
	return unreserved.With(MemoryMB, min(unreserved.Of(MemoryMB), f.RAMMB-OwnMemoryMB(f.RAMMB)))
}
