package api

import (
	"context"
	"fmt"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// Token is what Keystone has said of a client's token.
type Token struct {
	Expires time.Time `json:"expires_at"`
	User    struct{ ID string }
	Catalog []tokens.CatalogEntry
}

// TokenOf returns the zero Token for a client that needs none.
func TokenOf(client *gophercloud.ServiceClient) (token Token) {
	if result, ok := client.GetAuthResult().(interface{ ExtractInto(any) error }); ok {
		_ = result.ExtractInto(&token) // Signing in has read it once.
	}
	return token
}

// Token gets a new token if the present one would not last so long. A new one may not last so long either.
func (n *Nova) Token(ctx context.Context, wanted time.Duration) (Token, error) {
	if time.Until(TokenOf(n.client).Expires) < wanted {
		if err := n.client.Reauthenticate(ctx, n.client.Token()); err != nil {
			return Token{}, fmt.Errorf("renewing the token: %w", Explain(err))
		}
	}
	return TokenOf(n.client), nil
}
