// Package libvirt tests crossfill with nova's libvirt driver and real guests. `make real` runs it.
package libvirt
