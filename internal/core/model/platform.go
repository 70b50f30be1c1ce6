package model

import (
	"cmp"
	"strings"
)

var platformAliases = map[string]map[string]string{
	"hw_architecture": {"i386": "i686", "i486": "i686", "i586": "i686", "x86_32": "i686", "x86_32p": "i686", "amd64": "x86_64"},
	"img_hv_type":     {"xapi": "xen"},
	"hw_vm_mode":      {"pv": "xen", "hv": "hvm", "baremetal": "hvm"},
}

// PlatformName returns nova's name for a value of hw_architecture, img_hv_type or hw_vm_mode.
func PlatformName(property, value string) string {
	value = strings.ToLower(value)
	return cmp.Or(platformAliases[property][value], value)
}
