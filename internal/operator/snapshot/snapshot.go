// Package snapshot writes a cloud's hosts and its history of servers as the files that compare and the planners of moves read.
package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/report"
)

const formatVersion = 2

// Manifest is snapshot.json, which says what the two files beside it are.
type Manifest struct {
	FormatVersion int       `json:"format_version"`
	TakenAt       time.Time `json:"taken_at"`
	// Epoch is the time from which arrive_s and leave_s count.
	Epoch     time.Time `json:"epoch"`
	Anonymous bool      `json:"anonymous"`
	Hosts     int       `json:"hosts"`
	VMs       int       `json:"vms"`
}

// Cloud is what a snapshot is taken of.
type Cloud struct {
	Hosts   []*model.Host
	Servers []db.Lifetime
	// Groups and Guests are by the server's UUID. Guests has those that are on a host.
	Groups      map[string]*model.Group
	Guests      map[string]*moves.Guest
	DefaultZone string
	Now         time.Time
}

// Prepare makes the folder, unless it holds a snapshot.
func Prepare(dir string) error {
	for _, name := range []string{"hosts.csv", "vms.csv", "snapshot.json"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s already holds a snapshot; name another folder", dir)
		}
	}
	return os.MkdirAll(dir, 0o755)
}

// Write makes hosts.csv, vms.csv and snapshot.json in the folder, and replaces none of them.
func Write(dir string, cloud Cloud, anonymous bool) (Manifest, error) {
	hosts, names := hostTable(cloud, anonymous)
	vms, epoch := vmTable(cloud, names, anonymous)
	manifest := Manifest{formatVersion, cloud.Now.UTC().Truncate(time.Second), epoch, anonymous, len(hosts.Rows), len(vms.Rows)}
	var hostsText, vmsText bytes.Buffer
	manifestText, err := json.MarshalIndent(manifest, "", "  ")
	if err = errors.Join(err, report.AsCSV.Print(&hostsText, hosts, nil), report.AsCSV.Print(&vmsText, vms, nil)); err != nil {
		return manifest, err
	}
	files := map[string][]byte{"hosts.csv": hostsText.Bytes(), "vms.csv": vmsText.Bytes(), "snapshot.json": append(manifestText, '\n')}
	err = Prepare(dir)
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o644)
		}
	}
	return manifest, err
}

func exact(x float64) report.Cell {
	return report.Cell{Text: strconv.FormatFloat(x, 'f', -1, 64), Number: true}
}

// namer returns a function that gives each name itself or, if anonymous, a number after the prefix.
func namer(prefix string, anonymous bool) func(string) string {
	count := 0
	return model.Memo(func(name string) string {
		if !anonymous || name == "" {
			return name
		}
		count++
		return fmt.Sprintf("%s-%d", prefix, count)
	})
}

type node struct{ host, node string }

// hostTable also returns the name that each node has in it.
func hostTable(cloud Cloud, anonymous bool) (table report.Table, names map[node]string) {
	table = report.Table{Header: []string{
		"name", "vcpus", "ram_mb", "disk_gb", "cpu_allocation_ratio", "ram_allocation_ratio", "reserved_ram_mb", "site",
	}}
	// To compare, a link is a hard limit, and a host without one could take no server that has a bandwidth.
	if linked(cloud) {
		table.Header = append(table.Header, "bandwidth_mbps")
	}
	names = map[node]string{}
	hostName, zoneName := namer("host", anonymous), namer("zone", anonymous)
	for _, h := range cloud.Hosts {
		f := h.Facts
		if f.VCPUs == 0 || f.RAMMB == 0 {
			continue
		}
		name, site := hostName(h.Label()), zoneName(h.Aggregates.Zone(cloud.DefaultZone))
		names[node{h.Name, h.Node}] = name
		cpuRatio, ramRatio, reserved := f.CPUAllocationRatio, f.RAMAllocationRatio, int64(0)
		disk := int64(float64(f.DiskGB) * f.DiskAllocationRatio)
		// Placement's capacity is the one in force. The file has no column for other reserves, so they go into the ratio and the disk.
		if capacity := h.Capacity; capacity.Of(model.MemoryMB) > 0 {
			if cpus := capacity.Of(model.VCPU); cpus > 0 && cpus != int64(float64(f.VCPUs)*cpuRatio) {
				cpuRatio = (float64(cpus) + 0.001) / float64(f.VCPUs)
			}
			if reserved = f.RAMMB - int64(float64(capacity.Of(model.MemoryMB))/ramRatio+0.5); reserved < 0 {
				ramRatio, reserved = (float64(capacity.Of(model.MemoryMB))+0.001)/float64(f.RAMMB), 0
			}
			disk = cmp.Or(capacity.Of(model.DiskGB), disk)
		}
		row := []any{name, f.VCPUs, f.RAMMB, disk, exact(cpuRatio), exact(ramRatio), reserved, site, h.Capacity.Of(model.Bandwidth)}
		table.Add(row[:len(table.Header)]...)
	}
	return table, names
}

func linked(cloud Cloud) bool {
	return !slices.ContainsFunc(cloud.Hosts, func(h *model.Host) bool { return h.Capacity.Of(model.Bandwidth) == 0 })
}

func vmTable(cloud Cloud, hosts map[node]string, anonymous bool) (table report.Table, epoch time.Time) {
	table.Header = []string{"name", "vcpus", "ram_mb", "disk_gb", "arrive_s", "leave_s"}
	if linked(cloud) {
		table.Header = append(table.Header, "bandwidth_mbps")
	}
	sizes := len(table.Header)
	table.Header = append(table.Header, "host", "project", "group", "group_policy", "max_server_per_host", "movable")
	projectName, groupName := namer("project", anonymous), namer("group", anonymous)
	servers := slices.SortedStableFunc(slices.Values(cloud.Servers), func(a, b db.Lifetime) int { return a.Created.Compare(b.Created) })
	for i, s := range servers {
		if i == 0 {
			epoch = s.Created
		}
		// Names repeat, and the file's must not.
		name := strings.Join(append(strings.Fields(s.Name), s.UUID), " ")
		if anonymous {
			name = fmt.Sprintf("vm-%d", i+1)
		}
		arrive := int64(s.Created.Sub(epoch).Seconds())
		var leave any = ""
		if !s.Left.IsZero() {
			leave = max(int64(s.Left.Sub(epoch).Seconds()), arrive+1)
		}
		row := []any{name, s.Size.Of(model.VCPU), s.Size.Of(model.MemoryMB), s.Size.Of(model.DiskGB), arrive, leave, s.Size.Of(model.Bandwidth)}
		row = append(row[:sizes], hosts[node{s.Host, s.Node}], projectName(s.ProjectID))
		switch group := cloud.Groups[s.UUID]; {
		case group == nil:
			row = append(row, "", "", "")
		case group.MaxPerHost > 1:
			row = append(row, groupName(group.UUID), group.Policy, group.MaxPerHost)
		default:
			row = append(row, groupName(group.UUID), group.Policy, "")
		}
		movable := ""
		if g := cloud.Guests[s.UUID]; g != nil && g.Fixed != "" && !g.Busy {
			movable = "no"
		}
		table.Add(append(row, movable)...)
	}
	return table, epoch
}
