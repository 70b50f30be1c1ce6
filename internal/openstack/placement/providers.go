package placement

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"nova-crossfill/internal/core/model"
)

// Generations returns each provider's generation, by UUID. It grows with every
// change to a provider, except the deletion of an allocation.
func (c *Client) Generations(ctx context.Context) (map[string]int64, error) {
	return c.list(ctx, "")
}

// HasSharing reports whether any provider shares its inventory with other hosts.
func (c *Client) HasSharing(ctx context.Context) (bool, error) {
	sharing, err := c.list(ctx, "?required=MISC_SHARES_VIA_AGGREGATE")
	return len(sharing) > 0, err
}

// list is one call: Placement does not page.
func (c *Client) list(ctx context.Context, filter string) (map[string]int64, error) {
	generations := map[string]int64{}
	err := c.do(ctx, call{method: http.MethodGet, path: "resource_providers" + filter, read: func(d *json.Decoder) error {
		return eachMember(d, func(string) error {
			return each(d, func() error {
				var provider struct {
					UUID       string
					Generation int64
				}
				if err := d.Decode(&provider); err != nil {
					return err
				}
				generations[provider.UUID] = provider.Generation
				return nil
			})
		})
	}})
	return generations, err
}

func providerPath(uuid, part string) string {
	return "resource_providers/" + url.PathEscape(uuid) + "/" + part
}

// Consumers returns what each consumer holds on a provider.
func (c *Client) Consumers(ctx context.Context, provider string) (map[string]model.Resources, error) {
	var body struct{ Allocations allocations }
	err := c.get(ctx, providerPath(provider, "allocations"), &body)
	return body.Allocations.vectors(), err
}

// Usage returns the sum of a provider's allocations.
func (c *Client) Usage(ctx context.Context, provider string) (model.Resources, error) {
	var body struct{ Usages map[string]int64 }
	err := c.get(ctx, providerPath(provider, "usages"), &body)
	return model.ResourcesNamed(body.Usages), err
}

// Inventory returns a provider's stock, without its use, and its generation.
func (c *Client) Inventory(ctx context.Context, provider string) (model.Stock, int64, error) {
	var body struct {
		Generation  int64 `json:"resource_provider_generation"`
		Inventories map[string]struct {
			Total, Reserved int64
			MaxUnit         int64   `json:"max_unit"`
			Ratio           float64 `json:"allocation_ratio"`
		}
	}
	err := c.get(ctx, providerPath(provider, "inventories"), &body)
	var stock model.Stock
	for name, inventory := range body.Inventories {
		class := model.ClassNamed(name)
		stock.Capacity = stock.Capacity.With(class, int64(float64(inventory.Total-inventory.Reserved)*inventory.Ratio))
		stock.MaxUnit = stock.MaxUnit.With(class, inventory.MaxUnit)
	}
	return stock, body.Generation, err
}

// Traits returns a provider's traits.
func (c *Client) Traits(ctx context.Context, provider string) (model.Traits, error) {
	var body struct{ Traits []string }
	err := c.get(ctx, providerPath(provider, "traits"), &body)
	return model.TraitsOf(body.Traits...), err
}

// Aggregates returns the UUIDs of a provider's aggregates.
func (c *Client) Aggregates(ctx context.Context, provider string) ([]string, error) {
	var body struct{ Aggregates []string }
	err := c.get(ctx, providerPath(provider, "aggregates"), &body)
	return body.Aggregates, err
}
