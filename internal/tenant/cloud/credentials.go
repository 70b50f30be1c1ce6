package cloud

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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
	if auth, endpoints, tlsConfig, err = parseClouds(options); err != nil {
		return auth, endpoints, nil, fmt.Errorf("reading the credentials: %w", cmp.Or(unknownCloud(name), WithoutYAMLText(err)))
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

func parseClouds(options []clouds.ParseOption) (_ gophercloud.AuthOptions, _ gophercloud.EndpointOpts, _ *tls.Config, err error) {
	defer func() {
		if recover() != nil { // gophercloud follows a nil pointer if none of the files that it merges has the section.
			err = fmt.Errorf(`the cloud has no "auth:" section in %s`, cloudsFile())
		}
	}()
	return clouds.Parse(options...)
}

// cloudsFile is the clouds.yaml that gophercloud reads, which it does not tell.
func cloudsFile() string {
	if path := os.Getenv("OS_CLIENT_CONFIG_FILE"); path != "" {
		return path
	}
	here, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	for _, folder := range []string{here, filepath.Join(config, "openstack"), "/etc/openstack"} {
		if file, err := os.Open(filepath.Join(folder, "clouds.yaml")); err == nil {
			file.Close()
			return file.Name()
		}
	}
	return ""
}

// unknownCloud returns an error if clouds.yaml is sound but lacks the named cloud.
func unknownCloud(name string) error {
	if name == "" {
		return nil
	}
	var file clouds.Clouds
	path := cloudsFile()
	text, err := os.ReadFile(path)
	sound := err == nil && yaml.Unmarshal(text, &file) == nil
	if _, found := file.Clouds[name]; found || !sound {
		return nil
	}
	others := strings.Join(slices.Sorted(maps.Keys(file.Clouds)), ", ")
	return fmt.Errorf("there is no cloud %q in %s, which has: %s", name, path, cmp.Or(others, `none under "clouds:"`))
}

// whatToCheck is the end of the error for credentials that Keystone refused, and empty for any other.
func whatToCheck(err error, name string, auth gophercloud.AuthOptions) string {
	refused := gophercloud.ResponseCodeIs(err, http.StatusUnauthorized)
	what := "the password, the user, the project and their domains"
	if auth.Password == "" || auth.ApplicationCredentialSecret != "" {
		refused = refused || gophercloud.ResponseCodeIs(err, http.StatusNotFound) // Keystone's answer to one that it does not know
		what = "the token, which may have expired, and the project"
		if auth.ApplicationCredentialSecret != "" {
			what = "the application credential, which may have expired, and its secret"
		}
	}
	switch {
	case !refused:
		return ""
	case name == "":
		return fmt.Sprintf("; check %s in the OS_* variables", what)
	case auth.Password != "" && auth.Password == os.Getenv("OS_PASSWORD"):
		return fmt.Sprintf("; check %s in OS_PASSWORD and cloud %q of %s", what, name, cloudsFile())
	}
	return fmt.Sprintf("; check %s in cloud %q of %s, and in any secure.yaml", what, name, cloudsFile())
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
