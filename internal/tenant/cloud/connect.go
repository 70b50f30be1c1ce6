// Package cloud is the part of OpenStack's API that batches and workflows use. It needs a tenant's rights only.
package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

const (
	// microversion has tags at boot (2.52), a flavor's extra specs (2.61) and a group's single policy. Zed has 2.93.
	microversion = "2.64"
	// requestTimeout allows for a multi-create, which nova-api answers only once it has recorded every server.
	requestTimeout = 5 * time.Minute
	maxTries       = 4
)

// Client talks to one project of one cloud, and renews its token as needed.
type Client struct {
	compute, network, image *gophercloud.ServiceClient
	project                 string
	known                   catalog
}

// Connect signs in to the named cloud of clouds.yaml, else to the one in OS_CLOUD, else by the OS_* variables.
func Connect(ctx context.Context, name string) (*Client, error) {
	name = cmp.Or(name, os.Getenv("OS_CLOUD"))
	auth, endpoints, tlsConfig, err := credentials(name)
	if err != nil {
		return nil, err
	}
	provider, err := config.NewProviderClient(ctx, auth,
		config.WithHTTPClient(http.Client{Timeout: requestTimeout}), config.WithTLSConfig(tlsConfig))
	if err != nil {
		return nil, fmt.Errorf("signing in at %s: %w%s", auth.IdentityEndpoint, Explain(err), whatToCheck(err, name, auth))
	}
	provider.RetryFunc = retry
	provider.UserAgent.Prepend("crossfill")

	c := &Client{project: projectOf(provider)}
	if c.project == "" {
		return nil, errors.New("the credentials name no project: set OS_PROJECT_NAME, or project_name in clouds.yaml")
	}
	if c.compute, err = openstack.NewComputeV2(provider, endpoints); err != nil {
		return nil, fmt.Errorf("finding nova: %w", err)
	}
	c.compute.Microversion = microversion
	if c.network, err = openstack.NewNetworkV2(provider, endpoints); err != nil {
		return nil, fmt.Errorf("finding Neutron: %w", err)
	}
	if c.image, err = openstack.NewImageV2(provider, endpoints); err != nil {
		return nil, fmt.Errorf("finding Glance: %w", err)
	}
	return c, nil
}

// Project is the ID of the project that c acts in.
func (c *Client) Project() string { return c.project }

// Compute returns the client for nova.
func (c *Client) Compute() *gophercloud.ServiceClient { return c.compute }

func projectOf(provider *gophercloud.ProviderClient) string {
	token, ok := provider.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
	})
	if !ok {
		return ""
	}
	project, err := token.ExtractProject()
	if err != nil || project == nil {
		return ""
	}
	return project.ID
}

// retry repeats a request that is safe to repeat. A POST is not, unless a rate limit kept it out.
func retry(ctx context.Context, method, _ string, _ *gophercloud.RequestOpts, err error, tries uint) error {
	limited := gophercloud.ResponseCodeIs(err, http.StatusTooManyRequests)
	if tries >= maxTries || !limited && (method == http.MethodPost || Refused(Explain(err))) {
		return err
	}
	if Pause(ctx, time.Duration(tries)*time.Second) != nil {
		return err
	}
	return nil
}

// Pause waits for d, or returns the error of a context that ends sooner.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
