package settings

import (
	"nova-crossfill/internal/openstack/nova/conf"
	"nova-crossfill/internal/openstack/nova/object"
)

// PCI reads nova-api's options for devices, which only a dry run needs.
func PCI(c *conf.Config) object.DraftPCI {
	s := c.Section("pci")
	s.Alias("alias", "DEFAULT", "pci_alias")
	return object.DraftPCI{Aliases: s.Multi("alias"), InPlacement: c.Section("filter_scheduler").Bool("pci_in_placement", false)}
}
