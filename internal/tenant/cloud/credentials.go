package cloud

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"

	"github.com/gophercloud/gophercloud/v2"

	"nova-crossfill/internal/tenant/cloud/account"
)

func credentials(name string) (a *account.Account, auth gophercloud.AuthOptions, tlsConfig *tls.Config, err error) {
	if a, err = account.Load(name); err == nil {
		tlsConfig, err = a.TLS()
	}
	if err != nil {
		return nil, auth, nil, fmt.Errorf("reading the credentials: %w", err)
	}
	return a, a.Auth, tlsConfig, nil
}

// whatToCheck is the end of the error for credentials that Keystone refused, and empty for any other.
func whatToCheck(err error, a *account.Account) string {
	auth := a.Auth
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
	case a.File == "":
		return fmt.Sprintf("; check %s in the OS_* variables", what)
	case auth.Password != "" && auth.Password == os.Getenv("OS_PASSWORD"):
		return fmt.Sprintf("; check %s in OS_PASSWORD and cloud %q of %s", what, a.Cloud, a.File)
	}
	return fmt.Sprintf("; check %s in cloud %q of %s, and in any secure.yaml", what, a.Cloud, a.File)
}
