// Package tempest runs OpenStack's own test suite under each scheduler. `make tempest` runs it.
package tempest
