package cloud

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"go.yaml.in/yaml/v3"
)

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
