package object

import (
	"strings"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/python"
)

// oldNames are what images may still call some properties. A server's metadata keeps the image's own names.
var oldNames = map[string]string{
	"hw_architecture": "architecture", "hw_vm_mode": "vm_mode", "hw_auto_disk_config": "auto_disk_config",
	"hw_ipxe_boot": "ipxe_boot", "hw_disk_type": "vmware_disktype", "os_distro": "vmware_ostype",
	"img_hv_type": "hypervisor_type", "img_hv_requested_version": "hypervisor_version_requires",
	"img_owner_id": "owner_id", "img_root_device_name": "root_device_name", "img_bdm_v2": "bdm_v2",
}

// Neighbours counts the servers whose images share properties with one image.
type Neighbours struct {
	// Counts is for model.Guest.Neighbours.
	Counts map[string]map[string]int
	// Properties has the image's property for each key of instance_system_metadata that is wanted.
	Properties map[string]string

	image *model.Image
}

// NewNeighbours starts a count.
func NewNeighbours(image *model.Image) *Neighbours {
	n := &Neighbours{Counts: map[string]map[string]int{}, Properties: map[string]string{}, image: image}
	for name, value := range image.Properties {
		if value.Kind == python.List {
			continue
		}
		n.Properties["image_"+name] = name
		if old, ok := oldNames[name]; ok {
			n.Properties["image_"+old] = name
		}
	}
	return n
}

// Add counts a host's servers that have this value under this key.
func (n *Neighbours) Add(host, key, value string, servers int) {
	name, ok := n.Properties[key]
	if !ok || !sameProperty(name, n.image.Properties[name], value) {
		return
	}
	if n.Counts[host] == nil {
		n.Counts[host] = map[string]int{}
	}
	n.Counts[host][name] += servers
}

// sameProperty compares a property as nova has typed it with the text that another image had.
func sameProperty(name string, typed python.Value, text string) bool {
	switch {
	case typed.Kind == python.Bool:
		return typed.Truth() == python.IsTrue(text)
	case typed.Kind == python.Int:
		n, ok := python.ParseInt(text)
		return ok && typed == python.IntOf(n)
	case name == "hw_architecture" || name == "img_hv_type" || name == "hw_vm_mode":
		return typed.Text == model.PlatformName(name, text)
	case name == "os_type" || name == "hw_scsi_model" || name == "hw_vif_model":
		return strings.EqualFold(typed.Text, text)
	}
	return typed.String() == text
}
