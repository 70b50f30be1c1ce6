package sim

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"nova-crossfill/filter"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/core/option"
	"nova-crossfill/internal/study/sheet"
)

// LoadCloud reads a cloud as it stands from a hosts file, and a VMs file that gives each VM's host.
// The notes say what the files leave unknown.
func LoadCloud(hostsPath, vmsPath string) (c *moves.Cloud, notes []string, err error) {
	hosts, err := sheet.ReadHosts(hostsPath)
	if err != nil {
		return nil, nil, fmt.Errorf("hosts: %w", err)
	}
	vms, err := sheet.ReadRunning(vmsPath, hosts)
	if err != nil {
		return nil, nil, fmt.Errorf("VMs: %w", err)
	}
	c, notes = NewCloud(hosts, vms)
	return c, notes, nil
}

const defaultZone = "nova"

// NewCloud puts each VM on its host, which must be one of the hosts. A VM is bound to its host's site.
func NewCloud(hosts []sheet.Host, running []sheet.Running) (*moves.Cloud, []string) {
	vms := make([]sheet.VM, len(running))
	for i, vm := range running {
		vms[i] = vm.VM
	}
	s := &Scenario{Hosts: hosts, VMs: vms}
	s.setSizes()
	c, index := s.emptyCloud(), map[string]int{}
	all, _ := s.emptyHosts()
	zone := model.Memo(func(site string) *model.Membership {
		return &model.Membership{Aggregates: []model.Aggregate{{Name: site, Metadata: map[string]string{"availability_zone": site}}}}
	})
	for i, h := range hosts {
		all[i].Aggregates, index[h.Name] = zone(cmp.Or(h.Site, defaultZone)), i
		c.Hosts = append(c.Hosts, &all[i])
	}
	type key struct{ demand, zone string }
	requests := map[key]*model.Request{}
	for i, vm := range running {
		h := &all[index[vm.Host]]
		k := key{fmt.Sprint(s.demand[i]), c.Zone(h)}
		if requests[k] == nil {
			requests[k] = request(s.demand[i])
			requests[k].Zone = k.zone
		}
		req := requests[k]
		guest := &moves.Guest{Name: vm.Name, Request: req, Group: vm.Group}
		if !vm.Movable {
			guest.Fixed = "it is marked as not movable"
		}
		c.Guests[vm.Name] = guest
		*h = *h.With(&model.Server{
			UUID: vm.Name, ProjectID: vm.Project, Flavor: &req.Flavor, BandwidthMbps: req.Demand[model.Bandwidth],
			Allocations: []model.Allocation{{Provider: h.UUID, Resources: req.Query.Groups[0].Resources}},
		})
	}
	c.Outlook = model.CensusOf(c.Hosts).Outlook()
	return c, s.ignoredNotes()
}

func (s *Scenario) emptyCloud() *moves.Cloud {
	// Only an unknown name is an error. Hosts from a file send no heartbeats, and are never down.
	filters, _ := filter.New(option.Filters{Enabled: []string{"ServerGroupAffinityFilter", "ServerGroupAntiAffinityFilter"}})
	packing := option.DefaultCrossFill()
	packing.Q = s.Q
	return &moves.Cloud{
		Guests: map[string]*moves.Guest{}, Filters: filters, Packing: packing, DefaultZone: defaultZone, DownAfter: time.Duration(math.MaxInt64),
	}
}

func request(demand model.Resources) *model.Request {
	req := &model.Request{
		Instances: []string{""}, Demand: demand,
		Query: model.Query{Groups: []model.ResourceGroup{{Resources: demand.With(model.Bandwidth, 0)}}},
	}
	req.Flavor = model.Flavor{VCPUs: demand[model.VCPU], MemoryMB: demand[model.MemoryMB], RootGB: demand[model.DiskGB]}
	return req
}
