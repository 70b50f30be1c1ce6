package bounded

import (
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// maxPEMBytes is far above the bundle of all public authorities, of about 200 kB.
const maxPEMBytes = 16 << 20

var hashedName = regexp.MustCompile(`^[0-9a-f]{8}\.\d+$`)

// ReadPEM reads a file of certificates or keys.
func ReadPEM(path string) ([]byte, error) {
	pem, err := ReadFile(path, maxPEMBytes)
	if len(pem) > maxPEMBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxPEMBytes>>20)
	}
	return pem, err
}

// ReadAuthorities reads a PEM file, or the files in a directory that `openssl rehash` has named.
// The pool is never nil, which would mean the system's authorities.
func ReadAuthorities(path string) (*x509.CertPool, error) {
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
		pem, err := ReadPEM(file)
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
