package weigher

import (
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

func freeRAM(o *option.Weighers, _ *model.Request) *term {
	return &term{
		key: "ram_weight_multiplier", multiplier: o.RAM, scaling: fromZero,
		values: each(func(h *model.Host) float64 { return float64(h.Load.FreeRAMMB) }),
	}
}

func freeCPU(o *option.Weighers, _ *model.Request) *term {
	return &term{
		key: "cpu_weight_multiplier", multiplier: o.CPU, scaling: fromZero,
		values: each(func(h *model.Host) float64 {
			// The outer conversion rounds the product, as nova does.
			return float64(float64(h.Facts.VCPUs)*h.Facts.CPUAllocationRatio) - float64(h.Load.VCPUsUsed)
		}),
	}
}

func freeDisk(o *option.Weighers, _ *model.Request) *term {
	return &term{
		key: "disk_weight_multiplier", multiplier: o.Disk, scaling: fromZero,
		values: each(func(h *model.Host) float64 { return float64(h.Load.FreeDiskMB) }),
	}
}

// freePCI prefers hosts with few free devices, to keep the others for servers that need them.
func freePCI(o *option.Weighers, _ *model.Request) *term {
	const most = 100
	return &term{
		key: "pci_weight_multiplier", multiplier: o.PCI,
		values: func(hosts []model.Weighed, values []float64) {
			for i, w := range hosts {
				var free int64
				for pool := range w.Host.Facts.PCI {
					free += w.Host.Facts.PCI[pool].Count
				}
				values[i] = float64(most - min(free, most-1))
			}
		},
	}
}
