package db

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

func tlsConfig(params url.Values, host string) (*tls.Config, error) {
	on := func(name string) bool {
		return slices.Contains([]string{"1", "true", "yes", "on", "required"}, strings.ToLower(params.Get(name)))
	}
	ca, cert := params.Get("ssl_ca"), params.Get("ssl_cert")
	verify := on("ssl_verify_cert") || on("ssl_verify_identity")
	if on("ssl_disabled") || ca == "" && cert == "" && !verify {
		return nil, nil
	}
	// Go checks the chain and the name together or not at all, so VerifyConnection does both.
	config := &tls.Config{ServerName: host, InsecureSkipVerify: true}
	if cert != "" {
		pair, err := tls.LoadX509KeyPair(cert, cmp.Or(params.Get("ssl_key"), cert))
		if err != nil {
			return nil, fmt.Errorf("ssl_cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if ca == "" && !verify {
		return config, nil
	}

	var roots *x509.CertPool
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return nil, fmt.Errorf("ssl_ca: %w", err)
		}
		if roots = x509.NewCertPool(); !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ssl_ca: %s holds no PEM certificate", ca)
		}
	}
	// PyMySQL checks the name under a bare ssl_ca, and not once ssl_verify_cert is given.
	var name string
	if on("ssl_verify_identity") || !verify && (!params.Has("ssl_check_hostname") || on("ssl_check_hostname")) {
		name = host
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		chain := x509.NewCertPool()
		for _, c := range state.PeerCertificates[1:] {
			chain.AddCert(c)
		}
		_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: chain, DNSName: name})
		return err
	}
	return config, nil
}
