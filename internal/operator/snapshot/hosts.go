package snapshot

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/report"
)

type node struct{ host, node string }

// A bare-metal node is given out whole, and is left out.
func isHypervisor(h *model.Host) bool {
	return h.Facts.RAMMB > 0 && (h.Facts.VCPUs > 0 || h.Capacity.Of(model.MemoryMB) > 0)
}

// hostTable also returns the name that each node has in it.
func hostTable(cloud Cloud, classes []model.Class, n *names) (table report.Table, hosts map[node]string) {
	table.Header = slices.Concat(
		[]string{"name", "vcpus", "ram_mb", "disk_gb", "cpu_allocation_ratio", "ram_allocation_ratio", "reserved_ram_mb", "site"},
		classColumns(classes, n), []string{"traits", "aggregates"})
	hosts = map[node]string{}
	aggregatesOf := model.Memo(func(m *model.Membership) string { return aggregates(m, n) })
	for _, h := range cloud.Hosts {
		if !isHypervisor(h) {
			continue
		}
		name := n.host(h.Label())
		hosts[node{h.Name, h.Node}] = name
		row := slices.Concat([]any{name}, sizes(h), []any{n.zone(h.Aggregates.Zone(cloud.DefaultZone))})
		for _, class := range classes {
			row = append(row, h.Capacity.Of(class))
		}
		var traits model.Set
		for _, p := range h.Providers() {
			traits = traits.With(p.Traits.Names()...)
		}
		// A host that is disabled now was not so for all of the history.
		table.Add(append(row, n.traits(traits.Without(model.DisabledTrait).Names()), aggregatesOf(h.Aggregates))...)
	}
	return table, hosts
}

// sizes go by Placement's capacity, which is the one in force. The file has no column for other reserves, so they go into the ratio and the disk.
func sizes(h *model.Host) []any {
	f := h.Facts
	vcpus, cpuRatio, ramRatio, reserved := f.VCPUs, f.CPUAllocationRatio, f.RAMAllocationRatio, int64(0)
	disk := int64(float64(f.DiskGB) * f.DiskAllocationRatio)
	if ram := h.Capacity.Of(model.MemoryMB); ram > 0 {
		switch cpus := h.Capacity.Of(model.VCPU); {
		case cpus == 0 || vcpus == 0:
			vcpus, cpuRatio = cpus, 1
		case cpus != int64(float64(vcpus)*cpuRatio):
			cpuRatio = (float64(cpus) + 0.001) / float64(vcpus)
		}
		if reserved = f.RAMMB - int64(float64(ram)/ramRatio+0.5); reserved < 0 {
			ramRatio, reserved = (float64(ram)+0.001)/float64(f.RAMMB), 0
		}
		disk = cmp.Or(h.Capacity.Of(model.DiskGB), disk)
	}
	return []any{vcpus, f.RAMMB, disk, exact(cpuRatio), exact(ramRatio), reserved}
}

func exact(x float64) report.Cell {
	return report.Cell{Text: strconv.FormatFloat(x, 'f', -1, 64), Number: true}
}

func aggregates(m *model.Membership, n *names) string {
	metadata := map[string]map[string]string{}
	for _, a := range m.All() {
		metadata[n.aggregate(cmp.Or(a.Name, a.UUID))] = n.specs(a.Metadata)
	}
	return jsonCell(metadata)
}

func jsonCell[T string | map[string]string](object map[string]T) string {
	if len(object) == 0 {
		return ""
	}
	text, _ := json.Marshal(object) // Strings cannot fail.
	return string(text)
}
