package object_test

import (
	"fmt"
	"strings"
	"testing"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/object"
)

// draftOf takes extra specs as "key=value;key=value".
func draftOf(extraSpecs string) *object.Draft {
	draft := &object.Draft{Count: 1, Flavor: model.Flavor{VCPUs: 4, MemoryMB: 2048, ExtraSpecs: map[string]string{}}}
	draft.PCI.Aliases = []string{`{"name": "gpu", "vendor_id": "10de"}`}
	for pair := range strings.SplitSeq(extraSpecs, ";") {
		key, value, _ := strings.Cut(pair, "=")
		draft.Flavor.ExtraSpecs[key] = value
	}
	return draft
}

func drafted(draft *object.Draft) (*model.Request, error) {
	spec, err := draft.Spec(model.Epoxy)
	if err != nil {
		return nil, err
	}
	return spec.Request(nil)
}

// The differential test compares sound drafts with nova-api's own requests.
func TestADraftSaysWhatItCannotWorkOut(t *testing.T) {
	for extraSpecs, want := range map[string]string{
		"hw:numa_nodes=3":                    "cannot be shared evenly among 3 NUMA nodes",
		"hw:numa_nodes=1000":                 `hw:numa_nodes = "1000"`,
		"hw:numa_nodes=2;hw:numa_cpus.0=0-1": "hw:numa_cpus.0 and hw:numa_mem.0 must be",
		"hw:mem_page_size=huge":              "it must be small, large, any, or a size",
		"pci_passthrough:alias=gpu":          "is not ALIAS:COUNT",
		"pci_passthrough:alias=gpu:1,fpga:1": `<nil> [the PCI alias "fpga", which is not in this nova.conf`,
		"accel:device_profile=fpga":          `<nil> [the accelerators of profile "fpga"`,
		"pci_passthrough:alias=gpu:1":        "<nil> []",
	} {
		draft := draftOf(extraSpecs)
		_, err := drafted(draft)
		if got := fmt.Sprint(err, draft.Omits()); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", extraSpecs, got, want)
		}
	}
}

func FuzzDraft(f *testing.F) {
	f.Add("hw:numa_nodes=2;hw:cpu_policy=mixed;hw:cpu_dedicated_mask=^0;hw:mem_page_size=1GB;pci_passthrough:alias=gpu:2")
	f.Add("hw:numa_nodes=2;hw:numa_cpus.0=0;hw:numa_cpus.1=1-3;hw:numa_mem.0=512;hw:numa_mem.1=1536;resources:PCPU=4")
	f.Fuzz(func(t *testing.T, extraSpecs string) {
		req, err := drafted(draftOf(extraSpecs))
		if err != nil || len(req.NUMA) == 0 {
			return
		}
		var cpus, memoryMB int64
		for _, cell := range req.NUMA {
			cpus, memoryMB = cpus+cell.SharedCPUs+cell.DedicatedCPUs, memoryMB+cell.MemoryMB
		}
		if cpus != 4 || memoryMB != 2048 {
			t.Errorf("the cells hold %d CPUs and %d MB", cpus, memoryMB)
		}
	})
}

func TestSEVSNPComesWithHibiscus(t *testing.T) {
	for release, known := range map[model.Release]bool{model.Gazpacho: false, model.Hibiscus: true} {
		spec, err := draftOf("hw:mem_encryption=true;hw:mem_encryption_model=amd-sev-snp").Spec(release)
		if err == nil {
			_, err = spec.Request(nil)
		}
		if (err == nil) != known {
			t.Errorf("%s gave %v", release, err)
		}
	}
}
