// Package sheet reads the hosts and VMs files: CSV, as people type it and as
// spreadsheets save it.
package sheet

import (
	"fmt"
	"math"
	"os"
	"slices"

	"nova-crossfill/internal/core/model"
)

// Host is one host of a hosts file.
type Host struct {
	Name string
	// Total is the hardware. Bandwidth is zero if the link speed is not known.
	Total         model.Resources
	CPURatio      float64
	RAMRatio      float64
	ReservedRAMMB int64
	Site          string
	Traits        model.Set
	// Aggregates is nil, or shared by the hosts with the same text.
	Aggregates *model.Membership
	// Speed is 1 unless the file sets it.
	Speed float64
	// FailuresPerHour is nil unless the file sets it.
	FailuresPerHour *float64
}

// Capacity is what Placement would hand out: (total - reserved) * allocation ratio.
func (h *Host) Capacity() model.Resources {
	capacity := h.Total.With(model.VCPU, int64(float64(h.Total.Of(model.VCPU))*h.CPURatio))
	return capacity.With(model.MemoryMB, int64(float64(h.Total.Of(model.MemoryMB)-h.ReservedRAMMB)*h.RAMRatio))
}

// VM is one server of a VMs file.
type VM struct {
	Name   string
	Demand model.Resources
	// Arrive and Leave are in seconds. Leave is +Inf for a VM that stays.
	Arrive, Leave float64
	Needs
	// Group is nil, or shared by its members. Its Policy is empty if the file gives none.
	Group *model.Group
	// Host is where it runs, or last ran.
	Host string
	// Pinned keeps it there.
	Pinned bool
}

func (v VM) named(name string) VM {
	v.Name = name
	return v
}

// ReadHosts reads a hosts file. A row with a count gives that many hosts.
func ReadHosts(path string) ([]Host, error) {
	hosts, _, err := read(path, hostColumns, host)
	return hosts, err
}

// ReadBoth reads the files of a replay. The VMs keep their order. A cell that gives a rule and cannot be
// read is no error: the notes name it, and each column that is ignored.
func ReadBoth(hostsPath, vmsPath string) (hosts []Host, vms []VM, notes []string, err error) {
	lenientHosts, lenientVMs := hostColumns, vmColumns
	lenientHosts.lenient, lenientVMs.lenient = true, true
	hosts, notes, err = read(hostsPath, lenientHosts, host)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("hosts: %w", err)
	}
	vms, more, err := read(vmsPath, lenientVMs, vm)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("VMs: %w", err)
	}
	return hosts, vms, append(notes, more...), nil
}

var (
	hostColumns = kind{what: "hosts", limit: 100_000, rules: []string{"traits", "aggregates"}, optional: []string{
		"cpu_allocation_ratio", "ram_allocation_ratio", "reserved_ram_mb", "site", "speed", "failures_per_hour"}}
	vmColumns = kind{what: "VMs", limit: 2_000_000, rules: slices.Concat(placeColumns, needColumns), optional: []string{"arrive_s", "leave_s"}}

	placeColumns = []string{"host", "project", "group", "group_policy", "max_server_per_host", "movable"}
	needColumns  = []string{"zone", "flavor", "traits", "extra_specs"}
)

const maxRatio = 1000

func host(r *row) func(name string) Host {
	h := Host{
		Total:         r.resources(),
		CPURatio:      r.positive("cpu_allocation_ratio", maxRatio),
		RAMRatio:      r.positive("ram_allocation_ratio", maxRatio),
		ReservedRAMMB: r.whole("reserved_ram_mb", 0),
		Site:          r.text("site"),
		Traits:        r.traits(),
		Aggregates:    r.aggregates(),
		Speed:         r.positive("speed", maxAmount),
	}
	if r.text("failures_per_hour") != "" {
		h.FailuresPerHour = new(r.number("failures_per_hour", 0, maxAmount))
	}
	if h.ReservedRAMMB > h.Total.Of(model.MemoryMB) {
		r.fail("reserved_ram_mb", "is more than ram_mb")
	}
	return func(name string) Host { h.Name = name; return h }
}

// maxSeconds leaves room for Unix time.
const maxSeconds = 1e11

func vm(r *row) func(name string) VM {
	v := lifetime(r)
	v.Needs, v.Group, v.Host, v.Pinned = r.needs(), r.group(), r.text("host"), r.pinned()
	return v.named
}

func lifetime(r *row) VM {
	v := VM{
		Demand: r.resources(),
		Arrive: r.number("arrive_s", 0, maxSeconds),
		Leave:  r.number("leave_s", math.Inf(1), maxSeconds),
	}
	if v.Leave < v.Arrive {
		r.fail("leave_s", "is before arrive_s")
	}
	if r.err == nil && v.Demand.With(model.Bandwidth, 0).IsZero() {
		r.err = fmt.Errorf("line %d: the VM has no size: give it vcpus or ram_mb above 0", r.line)
	}
	return v
}

func read[T any](path string, k kind, item func(*row) func(string) T) (items []T, notes []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	return parse(path, file, k, item)
}
