package option

import "nova-crossfill/internal/core/model"

// Overcommit returns, for VCPU, MemoryMB and DiskGB, the most that packing
// puts on any of the hosts, as a multiple of what that host really has.
func (o *CrossFill) Overcommit(hosts []*model.Host) map[model.Class]float64 {
	reach := map[model.Class]float64{}
	for _, h := range hosts {
		for class, real := range map[model.Class]struct {
			total int64
			ratio float64
		}{
			model.VCPU:     {h.Facts.VCPUs, h.Facts.CPUAllocationRatio},
			model.MemoryMB: {h.Facts.RAMMB, h.Facts.RAMAllocationRatio},
			model.DiskGB:   {h.Facts.DiskGB, h.Facts.DiskAllocationRatio},
		} {
			// Placement's ratio is the one in force. The row's stands in while that is not known.
			if capacity := h.Capacity.Of(class); capacity > 0 && real.total > 0 {
				real.ratio = float64(capacity) / float64(real.total)
			}
			reach[class] = max(reach[class], real.ratio*o.QOf(class, h.Aggregates))
		}
	}
	return reach
}
