package cloud

import (
	"context"
	"fmt"

	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"

	"nova-crossfill/internal/openstack/api"
)

// VolumeImages returns, by a server's ID, the images that its volumes were made from. Only Cinder knows them.
func (c *Client) VolumeImages(ctx context.Context) (map[string][]string, error) {
	cinder, err := c.locate(c.compute.ProviderClient, c.volume, openstack.NewBlockStorageV3)
	if err != nil {
		return nil, fmt.Errorf("finding Cinder: %w", err)
	}
	all, err := collect(ctx, volumes.List(cinder, nil), volumes.ExtractVolumes)
	if err != nil {
		return nil, fmt.Errorf("listing volumes: %w", api.Explain(err))
	}
	images := map[string][]string{}
	for _, volume := range all {
		image := volume.VolumeImageMetadata["image_id"]
		if image == "" {
			continue
		}
		for _, attachment := range volume.Attachments {
			images[attachment.ServerID] = append(images[attachment.ServerID], image)
		}
	}
	return images, nil
}
