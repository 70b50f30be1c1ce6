// Package cloud is the part of OpenStack's API that batches and workflows use. It needs a tenant's rights only.
package cloud

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"go.yaml.in/yaml/v3"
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
	auth, endpoints, tlsConfig, err := credentials(cmp.Or(name, os.Getenv("OS_CLOUD")))
	if err != nil {
		return nil, err
	}
	provider, err := config.NewProviderClient(ctx, auth,
		config.WithHTTPClient(http.Client{Timeout: requestTimeout}), config.WithTLSConfig(tlsConfig))
	if err != nil {
		return nil, fmt.Errorf("signing in at %s: %w", auth.IdentityEndpoint, explain(err))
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

func credentials(name string) (auth gophercloud.AuthOptions, endpoints gophercloud.EndpointOpts, tlsConfig *tls.Config, err error) {
	options := []clouds.ParseOption{clouds.WithCloudName(name)}
	if name == "" {
		if options, err = environment(); err != nil {
			return auth, endpoints, nil, err
		}
	}
	if auth, endpoints, tlsConfig, err = clouds.Parse(options...); err != nil {
		return auth, endpoints, nil, fmt.Errorf("reading the credentials: %w", WithoutYAMLText(err))
	}
	// The files that Horizon hands out give IDs and names side by side, which gophercloud refuses.
	if auth.UserID != "" {
		auth.Username, auth.DomainID, auth.DomainName = "", "", ""
	}
	if auth.DomainID != "" {
		auth.DomainName = ""
	}
	if auth.Scope != nil && auth.Scope.DomainID != "" {
		auth.Scope.DomainName = ""
	}
	switch {
	case auth.ApplicationCredentialSecret != "":
		auth.Scope = &gophercloud.AuthScope{} // Keystone refuses a scope: the credential has its own.
	case auth.TokenID != "" && auth.Password == "":
		auth.Username, auth.UserID, auth.DomainID, auth.DomainName = "", "", "", ""
		return auth, endpoints, tlsConfig, nil // A token cannot renew itself.
	default:
		auth.Password, auth.TokenID = cmp.Or(auth.Password, os.Getenv("OS_PASSWORD")), ""
		if auth.Password == "" {
			return auth, endpoints, nil, errors.New("the credentials hold no password: set OS_PASSWORD, or put it in secure.yaml")
		}
	}
	auth.AllowReauth = true
	return auth, endpoints, tlsConfig, nil
}

// environment presents the OS_* variables as a clouds.yaml, because gophercloud's own reader
// of them knows neither the two domains of an openrc file nor its certificates.
func environment() ([]clouds.ParseOption, error) {
	env := os.Getenv
	if env("OS_AUTH_URL") == "" {
		return nil, errors.New("no credentials: source your openrc file, or name a cloud of clouds.yaml with --os-cloud")
	}
	insecure, _ := strconv.ParseBool(env("OS_INSECURE"))
	text, err := yaml.Marshal(clouds.Clouds{Clouds: map[string]clouds.Cloud{"environment": {
		CACertFile: env("OS_CACERT"), ClientCertFile: env("OS_CERT"), ClientKeyFile: env("OS_KEY"), Verify: new(!insecure),
		AuthInfo: &clouds.AuthInfo{
			AuthURL: env("OS_AUTH_URL"), Token: env("OS_TOKEN"),
			Username: env("OS_USERNAME"), UserID: env("OS_USER_ID"), Password: env("OS_PASSWORD"),
			UserDomainName: env("OS_USER_DOMAIN_NAME"), UserDomainID: env("OS_USER_DOMAIN_ID"),
			ProjectName:       cmp.Or(env("OS_PROJECT_NAME"), env("OS_TENANT_NAME")),
			ProjectID:         cmp.Or(env("OS_PROJECT_ID"), env("OS_TENANT_ID")),
			ProjectDomainName: env("OS_PROJECT_DOMAIN_NAME"), ProjectDomainID: env("OS_PROJECT_DOMAIN_ID"),
			DomainName: env("OS_DOMAIN_NAME"), DomainID: env("OS_DOMAIN_ID"),
			ApplicationCredentialID:     env("OS_APPLICATION_CREDENTIAL_ID"),
			ApplicationCredentialName:   env("OS_APPLICATION_CREDENTIAL_NAME"),
			ApplicationCredentialSecret: env("OS_APPLICATION_CREDENTIAL_SECRET"),
		},
	}}})
	return []clouds.ParseOption{clouds.WithCloudName("environment"), clouds.WithCloudsYAML(bytes.NewReader(text))}, err
}

// retry repeats a request that is safe to repeat. A POST is not, unless a rate limit kept it out.
func retry(ctx context.Context, method, _ string, _ *gophercloud.RequestOpts, err error, tries uint) error {
	limited := gophercloud.ResponseCodeIs(err, http.StatusTooManyRequests)
	if tries >= maxTries || !limited && (method == http.MethodPost || Refused(explain(err))) {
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
