package db

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func isOn(params url.Values, name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on", "required"}, strings.ToLower(params.Get(name)))
}

// mentionsTLS looks for the parameters that name no certificate, or ask for no check of one.
func mentionsTLS(params url.Values) bool {
	names := []string{"ssl_key", "ssl_cipher", "ssl_check_hostname", "ssl_verify_cert", "ssl_verify_identity"}
	return slices.ContainsFunc(names, func(name string) bool { return params.Get(name) != "" })
}

// authorities reads a file, and a folder that openssl rehash has prepared.
// With neither it returns nil, for the system's.
func authorities(file, folder string) (*x509.CertPool, error) {
	if file == "" && folder == "" {
		return nil, nil
	}
	roots := x509.NewCertPool()
	if file != "" {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("ssl_ca: %w", err)
		}
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ssl_ca: %s holds no PEM certificate", file)
		}
	}
	if folder != "" {
		hashed, _ := fs.Glob(os.DirFS(folder), "????????.[0-9]*")
		for _, name := range hashed {
			pem, _ := os.ReadFile(filepath.Join(folder, name)) // OpenSSL passes over a dead link too.
			roots.AppendCertsFromPEM(pem)
		}
		if roots.Equal(x509.NewCertPool()) {
			return nil, fmt.Errorf("ssl_capath: %s holds no certificate that openssl rehash has named", folder)
		}
	}
	return roots, nil
}

func tlsConfig(params url.Values, host string) (*tls.Config, error) {
	on := func(name string) bool { return isOn(params, name) }
	ca, cert := cmp.Or(params.Get("ssl_ca"), params.Get("ssl_capath")), params.Get("ssl_cert")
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

	roots, err := authorities(params.Get("ssl_ca"), params.Get("ssl_capath"))
	if err != nil {
		return nil, err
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
