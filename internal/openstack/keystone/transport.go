package keystone

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"nova-crossfill/internal/openstack/nova/conf"
)

func readTransport(c *conf.Config, s *conf.Section) http.RoundTripper {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.TLSClientConfig = &tls.Config{}
	readTrust(c, s, t)
	if file := s.String("certfile", ""); file != "" {
		pair, err := tls.LoadX509KeyPair(file, cmp.Or(s.String("keyfile", ""), file))
		if err != nil {
			s.Reject("certfile", "%v", err)
		}
		t.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	t.MaxIdleConnsPerHost = 64
	// Apache drops a connection after five idle seconds. A claim sent just
	// then would be lost, with no telling whether it was applied.
	t.IdleConnTimeout = 2 * time.Second
	return t
}

// readTrust keeps the precedence of keystoneauth and python-requests. Each choice replaces the system's authorities.
func readTrust(c *conf.Config, s *conf.Section, t *http.Transport) {
	variable := "REQUESTS_CA_BUNDLE"
	if c.Getenv(variable) == "" {
		variable = "CURL_CA_BUNDLE"
	}
	var err error
	switch cafile, bundle := s.String("cafile", ""), c.Getenv(variable); {
	case s.Bool("insecure", false):
		t.TLSClientConfig.InsecureSkipVerify = true
	case cafile != "":
		if t.TLSClientConfig.RootCAs, err = readAuthorities(cafile); err != nil {
			s.Reject("cafile", "%v", err)
		}
	case bundle != "":
		// The variable may be meant for another program, so a bad one harms only https, as in nova.
		if t.TLSClientConfig.RootCAs, err = readAuthorities(bundle); err != nil {
			t.DialTLSContext = func(context.Context, string, string) (net.Conn, error) {
				return nil, fmt.Errorf("environment variable %s: %w", variable, err)
			}
		}
	}
}

// readAuthorities reads a PEM file, or the files in a directory that `openssl rehash` has named.
// The pool is never nil, which would mean the system's authorities.
func readAuthorities(path string) (*x509.CertPool, error) {
	pool, files := x509.NewCertPool(), []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			if hashedName.MatchString(entry.Name()) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	problem, found := fmt.Errorf("%s holds no PEM certificate", path), false
	for _, file := range files {
		pem, err := os.ReadFile(file)
		if err != nil {
			problem = err
		}
		found = pool.AppendCertsFromPEM(pem) || found
	}
	if !found {
		return pool, problem
	}
	return pool, nil
}

var hashedName = regexp.MustCompile(`^[0-9a-f]{8}\.\d+$`)
