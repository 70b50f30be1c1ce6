// Package systemd tests the .deb beside Debian's nova-scheduler, under a real systemd. `make real` runs it.
package systemd
