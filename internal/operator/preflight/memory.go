package preflight

import (
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
	"nova-crossfill/internal/report"
)

// ownMemoryMB is what a full host needs for itself: 4 GB for its system and services, and
// a thirty-second of its RAM for QEMU and the page tables. A small host gives a quarter.
func ownMemoryMB(totalMB int64) int64 {
	const gb = 1024
	return (min(4*gb+totalMB/32, totalMB/4) + gb - 1) / gb * gb
}

// checkOwnMemory warns of hosts that packing would leave with under half of that.
func (r *Report) checkOwnMemory(packing *option.CrossFill, hosts []*model.Host) {
	if len(hosts) == 0 {
		r.add("packing", Note, "no host was read, so its reserved memory was not checked; nova's default of 512 MB is too little for a full host")
		return
	}
	var (
		short       int
		largest     *model.Host
		largestKept int64
	)
	for _, h := range hosts {
		capacity := h.Capacity.Of(model.MemoryMB)
		if capacity == 0 || h.Facts.RAMAllocationRatio == 0 {
			continue
		}
		filled := float64(capacity) * packing.QOf(model.MemoryMB, h.Aggregates) / max(1, h.Facts.RAMAllocationRatio)
		if kept := max(0, h.Facts.RAMMB-int64(filled+0.5)); 2*kept < ownMemoryMB(h.Facts.RAMMB) {
			if short++; largest == nil || h.Facts.RAMMB > largest.Facts.RAMMB {
				largest, largestKept = h, kept
			}
		}
	}
	if largest != nil {
		r.add("packing", Warning, "%s would keep too little memory for the system and QEMU when full; the largest, %s, keeps %d of %d MB: "+
			"set [DEFAULT] reserved_host_memory_mb = %d in its nova.conf",
			report.Counted(short, "host"), largest.Label(), largestKept, largest.Facts.RAMMB, ownMemoryMB(largest.Facts.RAMMB))
	}
}
