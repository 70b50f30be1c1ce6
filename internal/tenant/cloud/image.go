package cloud

import (
	"context"
	"fmt"

	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"nova-crossfill/internal/openstack/api"
)

// Image returns an image's ID, disk format and properties, by its name or ID.
func (c *Client) Image(ctx context.Context, ref string) (id, diskFormat string, properties map[string]string, err error) {
	if id, err = c.find(ctx, reference{"image", ref}, c.images); err != nil {
		return "", "", nil, err
	}
	image, err := images.Get(ctx, c.image, id).Extract()
	if err != nil {
		return "", "", nil, fmt.Errorf("reading image %q: %w", ref, api.Explain(err))
	}
	properties = map[string]string{}
	for name, value := range image.Properties {
		if text, ok := value.(string); ok {
			properties[name] = text
		}
	}
	return id, image.DiskFormat, properties, nil
}
