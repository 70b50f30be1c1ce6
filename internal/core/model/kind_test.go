package model

import "testing"

func TestWhatMakesAKind(t *testing.T) {
	in := func(name string, metadata map[string]string) func(*Host) {
		return func(h *Host) { h.Aggregates = &Membership{[]Aggregate{{UUID: "1", Name: name, Metadata: metadata}}} }
	}
	key := func(key string) func(*Host) { return in("some", map[string]string{key: "x"}) }
	trait := func(name string) func(*Host) { return func(h *Host) { h.Traits = SetOf(name) } }
	child := func(class string, traits ...string) func(*Host) {
		return func(h *Host) {
			inventory := Inventory{Capacity: Resources{}.With(ClassNamed(class), 2)}
			h.SetProviders(append(h.Providers(), Provider{Inventory: inventory, Traits: SetOf(traits...)}))
		}
	}
	card := func(free int64) func(*Host) {
		tags := map[string]string{"vendor_id": "10de", "product_id": "20b0"}
		return func(h *Host) { h.Facts.PCI = append(h.Facts.PCI, PCIPool{Count: free, Tags: tags}) }
	}
	type changes = []func(*Host)
	needs := Needs{Traits: []string{"HW_CPU_X86_AVX", DisabledTrait}, ScarceTraits: []string{"HW_CPU_X86_SGX"}}
	kindOf := needs.Kinds()
	for want, hosts := range map[string][]changes{
		"plain": {
			{}, {trait(DisabledTrait)}, {trait("COMPUTE_NODE")}, {in("rack", nil)},
			{key("crossfill:power")}, {key("ram_weight_multiplier")}, {key("max_instances_per_host")},
			{func(h *Host) { h.Capacity = Resources{8, 1024, 1, 1000} }},
		},
		"cell c":                         {{func(h *Host) { h.Cell = "c" }}},
		"zone x":                         {{key("availability_zone")}},
		"aggregate some":                 {{key("filter_tenant_id")}, {key("ssd")}, {key("os_distro")}},
		"aggregate Neutron segment id 1": {{in("Neutron segment id 1", nil)}},
		"with CUSTOM_UNASKED":            {{trait("CUSTOM_UNASKED")}},
		"with HW_CPU_X86_AVX":            {{trait("HW_CPU_X86_AVX")}},
		"with HW_CPU_X86_SGX":            {{trait("HW_CPU_X86_SGX")}},
		"with CUSTOM_A, VGPU":            {{child("VGPU", "CUSTOM_A")}, {trait("CUSTOM_A"), child("VGPU"), child("VGPU")}},
		"with PCI device 10de:20b0":      {{card(2)}, {card(0)}, {card(1), card(1)}},
		"with CUSTOM_PCI_10DE_20B0":      {{child("CUSTOM_PCI_10DE_20B0"), card(2)}, {child("CUSTOM_PCI_10DE_20B0")}},
		"without DISK_GB":                {{func(h *Host) { h.Capacity = h.Capacity[:DiskGB] }}},
	} {
		kinds := map[Kind]bool{}
		for i, changes := range hosts {
			h := hypervisor()
			h.Capacity = h.Capacity.With(DiskGB, 100)
			for _, change := range changes {
				change(h)
			}
			kind := needs.KindOf(h)
			kinds[kind] = true
			if kind.String() != want || kindOf(h) != kind || len(kinds) > 1 {
				t.Errorf("host %d is %q, or from memory %q; want %q", i, kind, kindOf(h), want)
			}
		}
	}
}
