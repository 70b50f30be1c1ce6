package placement

import (
	"context"

	"nova-crossfill/internal/core/model"
)

// Unreserved returns total - reserved of each class of a provider: what its allocation ratios multiply.
func (c *Client) Unreserved(ctx context.Context, provider string) (amounts model.Resources, err error) {
	var body struct {
		Inventories map[string]struct{ Total, Reserved int64 }
	}
	err = c.get(ctx, providerPath(provider, "inventories"), &body)
	for name, v := range body.Inventories {
		amounts = amounts.With(model.ClassNamed(name), v.Total-v.Reserved)
	}
	return amounts, err
}
