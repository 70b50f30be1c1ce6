package object

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"nova-crossfill/internal/model"
)

// Draft is a boot that an operator has in mind.
type Draft struct {
	Flavor     model.Flavor
	Count      int
	Zone       string
	ProjectID  string
	FromVolume bool
	Hints      map[string][]string
	Group      *DraftGroup
	Image      DraftImage
}

// DraftGroup is a server group as the API database has it.
type DraftGroup struct {
	UUID   string
	Policy string
	Rules  map[string]json.Number
}

// DraftImage is an image as Glance has it.
type DraftImage struct {
	ID         string
	DiskFormat string
	Properties map[string]string
}

// Spec returns the RequestSpec that nova-api would send for the draft, but for what Omits names.
func (d *Draft) Spec() json.RawMessage {
	data := map[string]any{
		"num_instances": d.Count, "project_id": d.ProjectID, "availability_zone": d.Zone, "scheduler_hints": d.Hints, "is_bfv": d.FromVolume,
		"flavor": wrap("Flavor", "1.2", flavor(d.Flavor)),
		"image": wrap("ImageMeta", "1.8", map[string]any{
			"id": d.Image.ID, "disk_format": d.Image.DiskFormat, "properties": wrap("ImageMetaProps", "1.34", d.Image.typedProperties()),
		}),
	}
	if g := d.Group; g != nil {
		group := instanceGroup{UUID: g.UUID, Policy: g.Policy, Rules: map[string]string{}}
		for name, value := range g.Rules {
			group.Rules[name] = value.String()
		}
		data["instance_group"] = wrap("InstanceGroup", "1.11", group)
	}
	text, _ := json.Marshal(wrap("RequestSpec", "1.14", data)) // strings and numbers cannot fail
	return text
}

// Omits lists the extra specs and image properties from which nova-api would
// work out a NUMA topology, PCI devices or accelerators, which Spec does not.
func (d *Draft) Omits() []string {
	prefixes := []string{"hw_numa_", "hw_cpu_policy", "hw_mem_page_size", "resources_PCPU", "pci_passthrough_alias", "accel_device_profile"}
	keys := slices.Concat(slices.Sorted(maps.Keys(d.Flavor.ExtraSpecs)), slices.Sorted(maps.Keys(d.Image.Properties)))
	return slices.DeleteFunc(keys, func(key string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.Replace(key, ":", "_", 1), prefix) })
	})
}

var legacyProperties = map[string]string{
	"architecture": "hw_architecture", "vm_mode": "hw_vm_mode", "hypervisor_type": "img_hv_type", "hypervisor_version_requires": "img_hv_requested_version",
}

// typedProperties keeps the properties in nova's own namespaces, and types those that scheduling reads as more than text.
func (i *DraftImage) typedProperties() map[string]any {
	typed := map[string]any{}
	var traits []string
	for name, value := range i.Properties {
		if current, old := legacyProperties[name]; old && i.Properties[current] == "" {
			name = current
		}
		trait, isTrait := strings.CutPrefix(name, "trait:")
		switch name {
		case "hw_mem_encryption", "hw_virtio_packed_ring", "hw_firmware_stateless", "hw_ephemeral_encryption":
			typed[name] = slices.Contains([]string{"1", "t", "true", "on", "y", "yes"}, strings.ToLower(value))
		case "hw_maxphysaddr_bits":
			typed[name], _ = strconv.Atoi(value)
		default:
			if isTrait && value == "required" {
				traits = append(traits, trait)
			} else if prefix, _, _ := strings.Cut(name, "_"); prefix == "hw" || prefix == "os" || prefix == "img" {
				typed[name] = value
			}
		}
	}
	if traits != nil {
		typed["traits_required"] = traits
	}
	return typed
}
