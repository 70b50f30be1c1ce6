package model

import "math"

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
	// The row's ratio is not Placement's if an operator set that one alone, or on a new Zed node.
	// That shows as half of the threads reserved.
	if 2*threads <= f.VCPUs {
		threads = min(f.VCPUs, capacity.Of(VCPU))
	}
	return Resources{threads, of(MemoryMB, f.RAMMB, f.RAMAllocationRatio), of(DiskGB, f.DiskGB, f.DiskAllocationRatio)}
}

// ForGuests takes from what is unreserved the memory that the host needs beyond its reserve.
func (f *Facts) ForGuests(unreserved Resources) Resources {
	return unreserved.With(MemoryMB, min(unreserved.Of(MemoryMB), f.RAMMB-OwnMemoryMB(f.RAMMB)))
}
