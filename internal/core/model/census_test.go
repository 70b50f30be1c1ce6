package model

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func hypervisor(traits ...string) *Host {
	return &Host{Inventory: Inventory{Capacity: Resources{32, 65536}, Used: Resources{0, 0}}, Traits: SetOf(traits...), Facts: &Facts{}}
}

func censusOf(hosts []*Host) *Census {
	c := &Census{}
	for _, h := range hosts {
		c.Replace(nil, h)
	}
	return c
}

func TestWhatIsScarce(t *testing.T) {
	hosts := []*Host{
		hypervisor("CUSTOM_ALL", "CUSTOM_MOST", "CUSTOM_LISTED", "CUSTOM_UNASKED", "CUSTOM_ASKED"),
		hypervisor("CUSTOM_ALL", "CUSTOM_MOST", "CUSTOM_LISTED"),
		hypervisor("CUSTOM_ALL", "CUSTOM_MOST", "CUSTOM_LISTED"),
		hypervisor("CUSTOM_ALL"),
		{Inventory: Inventory{Capacity: Resources{}.With(ClassNamed("CUSTOM_BAREMETAL"), 1)}, Facts: &Facts{}},
	}
	for _, h := range hosts[1:3] {
		h.Capacity = h.Capacity.With(ClassNamed("VGPU"), 4)
	}
	card := PCIPool{Tags: map[string]string{"vendor_id": "10de", "product_id": "20b0"}}
	hosts[3].Facts.PCI = []PCIPool{card, card, card}
	c := censusOf(hosts)
	c.SetTraits([]string{"CUSTOM_ALL", "CUSTOM_ASKED", "CUSTOM_MOST"}, []string{"CUSTOM_ALL", "CUSTOM_LISTED"})
	if got, want := fmt.Sprint(c.Outlook().Scarce), "[CUSTOM_LISTED VGPU CUSTOM_ASKED PCI device 10de:20b0]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACensusThatFollowsChangesEqualsANewOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hosts := []*Host{hypervisor(), hypervisor(), hypervisor()}
		c := censusOf(hosts)
		for range rapid.IntRange(1, 30).Draw(t, "changes") {
			i := rapid.IntRange(0, 2).Draw(t, "host")
			h, size := *hosts[i], rapid.Int64Range(1, 8).Draw(t, "size")
			switch at := rapid.IntRange(0, len(h.Servers)).Draw(t, "at"); rapid.IntRange(0, 2).Draw(t, "change") {
			case 0:
				h.Servers = slices.Insert(slices.Clone(h.Servers), at, &Server{Flavor: &Flavor{VCPUs: size, MemoryMB: 1024 * size}})
			case 1:
				h.Servers = slices.Delete(slices.Clone(h.Servers), at, min(at+1, len(h.Servers)))
			default:
				h.Capacity, h.Used = h.Capacity.With(ClassNamed("VGPU"), size%2), Resources{size, 1024}
			}
			c.Replace(hosts[i], &h)
			hosts[i] = &h
			if diff := cmp.Diff(censusOf(hosts).Outlook(), c.Outlook(), cmpopts.EquateEmpty()); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}
