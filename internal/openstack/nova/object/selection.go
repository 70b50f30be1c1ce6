package object

import (
	"encoding/json"

	"nova-crossfill/internal/core/model"
)

type selection struct {
	NodeUUID          string                `json:"compute_node_uuid"`
	Host              string                `json:"service_host"`
	Node              string                `json:"nodename"`
	Cell              string                `json:"cell_uuid"`
	Limits            *out[schedulerLimits] `json:"limits"`
	Allocation        string                `json:"allocation_request"`
	AllocationVersion *string               `json:"allocation_request_version"`
	Zone              string                `json:"availability_zone"`
}

// schedulerLimits has three fields that are always null, because conductor reads each.
type schedulerLimits struct {
	NUMA     *out[numaLimits] `json:"numa_topology"`
	VCPU     *int             `json:"vcpu"`
	DiskGB   *int             `json:"disk_gb"`
	MemoryMB *int             `json:"memory_mb"`
}

type numaLimits struct {
	CPURatio float64               `json:"cpu_allocation_ratio"`
	RAMRatio float64               `json:"ram_allocation_ratio"`
	Networks *out[networkMetadata] `json:"network_metadata,omitempty"`
}

// Selection returns the JSON value of a Selection. zone is the host's availability zone.
func Selection(choice model.Choice, zone string) any {
	h := choice.Host
	s := selection{
		NodeUUID: h.UUID, Host: h.Name, Node: h.Node, Cell: h.Cell, Zone: zone, Allocation: "null",
		Limits: wrap("SchedulerLimits", "1.0", schedulerLimits{NUMA: numaLimitsOf(choice.Limits.NUMA)}),
	}
	if choice.Candidate != nil {
		s.Allocation, s.AllocationVersion = AllocationRequest(choice.Candidate), new("1.36")
	}
	return wrap("Selection", "1.1", s)
}

// LegacyHost returns the JSON value of a choice, for a caller that does not ask for objects.
func LegacyHost(choice model.Choice) any {
	type limits struct {
		NUMA *out[numaLimits] `json:"numa_topology,omitempty"`
	}
	return struct {
		Host   string `json:"host"`
		Node   string `json:"nodename"`
		Limits limits `json:"limits"`
	}{choice.Host.Name, choice.Host.Node, limits{numaLimitsOf(choice.Limits.NUMA)}}
}

func numaLimitsOf(l *model.NUMALimits) *out[numaLimits] {
	if l == nil {
		return nil
	}
	limits := numaLimits{CPURatio: l.CPUAllocationRatio, RAMRatio: l.RAMAllocationRatio}
	if n := l.Networks; n != nil {
		limits.Networks = wrap("NetworkMetadata", "1.0", networkMetadata{append([]string{}, n.Physnets...), n.Tunneled})
	}
	return wrap("NUMATopologyLimits", "1.1", limits)
}

// AllocationRequest is the text that conductor sends back to Placement to claim an alternate.
func AllocationRequest(c *model.Candidate) string {
	type allocation struct {
		Resources map[string]int64 `json:"resources"`
	}
	request := struct {
		Allocations map[string]allocation `json:"allocations"`
		Mappings    map[string][]string   `json:"mappings,omitempty"`
	}{map[string]allocation{}, c.Mappings}
	for provider, amounts := range c.Allocations {
		request.Allocations[provider] = allocation{amounts.Named()}
	}
	text, _ := json.Marshal(request) // strings and integers cannot fail
	return string(text)
}
