package filter

import (
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/python"
)

// field reads a value from a host.
type field func(*model.Host) python.Value

// fields are the attributes of nova's HostState that extra specs and queries can name.
var fields = map[string]field{
	"host":                  func(h *model.Host) python.Value { return python.StringOf(h.Name) },
	"nodename":              func(h *model.Host) python.Value { return python.StringOf(h.Node) },
	"hypervisor_hostname":   func(h *model.Host) python.Value { return python.StringOf(h.Node) },
	"uuid":                  func(h *model.Host) python.Value { return python.StringOf(h.UUID) },
	"cell_uuid":             func(h *model.Host) python.Value { return python.StringOf(h.Cell) },
	"free_ram_mb":           func(h *model.Host) python.Value { return python.IntOf(h.Load.FreeRAMMB) },
	"free_disk_mb":          func(h *model.Host) python.Value { return python.IntOf(h.Load.FreeDiskMB) },
	"vcpus_used":            func(h *model.Host) python.Value { return python.IntOf(h.Load.VCPUsUsed) },
	"num_instances":         func(h *model.Host) python.Value { return python.IntOf(h.Load.Instances) },
	"num_io_ops":            func(h *model.Host) python.Value { return python.IntOf(h.Load.IOOps) },
	"failed_builds":         func(h *model.Host) python.Value { return python.IntOf(h.Load.FailedBuilds) },
	"total_usable_ram_mb":   func(h *model.Host) python.Value { return python.IntOf(h.Facts.RAMMB) },
	"total_usable_disk_gb":  func(h *model.Host) python.Value { return python.IntOf(h.Facts.DiskGB) },
	"disk_mb_used":          func(h *model.Host) python.Value { return python.IntOf(h.Facts.DiskUsedGB * 1024) },
	"vcpus_total":           func(h *model.Host) python.Value { return python.IntOf(h.Facts.VCPUs) },
	"hypervisor_version":    func(h *model.Host) python.Value { return python.IntOf(h.Facts.HypervisorVersion) },
	"hypervisor_type":       func(h *model.Host) python.Value { return python.StringOf(h.Facts.HypervisorType) },
	"cpu_info":              func(h *model.Host) python.Value { return python.StringOf(h.Facts.CPUInfo) },
	"cpu_allocation_ratio":  func(h *model.Host) python.Value { return python.FloatOf(h.Facts.CPUAllocationRatio) },
	"ram_allocation_ratio":  func(h *model.Host) python.Value { return python.FloatOf(h.Facts.RAMAllocationRatio) },
	"disk_allocation_ratio": func(h *model.Host) python.Value { return python.FloatOf(h.Facts.DiskAllocationRatio) },
	"supported_instances": func(h *model.Host) python.Value {
		if h.Facts.Platforms == "" {
			return python.Value{Kind: python.List, Text: "[]"}
		}
		return python.Value{Kind: python.List, Text: h.Facts.Platforms}
	},
	"host_ip": func(h *model.Host) python.Value {
		if !h.Facts.IP.IsValid() {
			return python.Value{}
		}
		return python.StringOf(h.Facts.IP.String())
	},
}

// stat reads one of the host's counters.
func stat(key string) field {
	return func(h *model.Host) python.Value {
		if value, ok := h.Facts.Stats.Get(key); ok {
			return python.StringOf(value)
		}
		return python.Value{}
	}
}
