package db

import (
	"context"
	"encoding/json"
	"errors"

	"nova-crossfill/internal/core/model"
)

// Attached is what a server has now. Its RequestSpec knows only what it had at its boot.
type Attached struct {
	Volume, Share bool
	// VNICTypes has that of each port, if any port is not a normal one.
	VNICTypes []string
	// FlavorDevices are asked for by a PCI alias, and PortDevices by a port.
	FlavorDevices, PortDevices []model.PCIRequest
	// Unreadable is set if the record of its ports or devices is malformed.
	Unreadable bool
}

// Attachments has, by its UUID, each of the cell's servers that has something attached.
func (c Cell) Attachments(ctx context.Context, release model.Release) (map[string]Attached, error) {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	all := map[string]Attached{}
	read := func(query string, note func(a *Attached, text []byte)) error {
		var uuid string
		var text []byte
		return c.pool.each(ctx, query, nil, []any{&uuid, &text}, func() {
			a := all[uuid]
			note(&a, text)
			all[uuid] = a
		})
	}
	err := errors.Join(
		read(volumesQuery, func(a *Attached, _ []byte) { a.Volume = true }),
		read(portsQuery, (*Attached).readPorts),
		read(devicesQuery, (*Attached).readDevices))
	if err == nil && release >= model.Epoxy {
		err = read(sharesQuery, func(a *Attached, _ []byte) { a.Share = true })
	}
	return all, err
}

const (
	volumesQuery = `SELECT DISTINCT instance_uuid, '' FROM block_device_mapping
		WHERE deleted = 0 AND destination_type = 'volume' AND instance_uuid IS NOT NULL`
	// Most ports are normal, and their records are large, so the database leaves those out.
	portsQuery = `SELECT instance_uuid, network_info FROM instance_info_caches
		WHERE deleted = 0 AND network_info REGEXP '"vnic_type": *"[^n]'`
	devicesQuery = `SELECT instance_uuid, pci_requests FROM instance_extra WHERE deleted = 0 AND pci_requests <> '[]'`
	sharesQuery  = `SELECT DISTINCT instance_uuid, '' FROM share_mapping WHERE instance_uuid IS NOT NULL`
)

func (a *Attached) readPorts(networkInfo []byte) {
	var ports []struct {
		VNICType string `json:"vnic_type"`
	}
	if json.Unmarshal(networkInfo, &ports) != nil {
		a.Unreadable = true
		return
	}
	for _, port := range ports {
		a.VNICTypes = append(a.VNICTypes, port.VNICType)
	}
}

// readDevices reads what nova's InstancePCIRequests.to_json writes.
func (a *Attached) readDevices(pciRequests []byte) {
	var requests []struct {
		Count      int64               `json:"count"`
		Specs      []map[string]string `json:"spec"`
		Alias      *string             `json:"alias_name"`
		NUMAPolicy string              `json:"numa_policy"`
	}
	if json.Unmarshal(pciRequests, &requests) != nil {
		a.Unreadable = true
		return
	}
	for _, r := range requests {
		device := model.PCIRequest{Count: r.Count, Specs: r.Specs, NUMAPolicy: r.NUMAPolicy}
		if r.Alias == nil {
			a.PortDevices = append(a.PortDevices, device)
		} else {
			a.FlavorDevices = append(a.FlavorDevices, device)
		}
	}
}
