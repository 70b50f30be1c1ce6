package model

import "regexp"

var placementClass = regexp.MustCompile(`^(CUSTOM_[A-Z0-9_]{1,248}|[VP]CPU|MEMORY_MB|DISK_GB|[VP]GPU|FPGA|PCI_DEVICE|` +
	`SRIOV_NET_VF|IPV4_ADDRESS|VGPU_DISPLAY_HEAD|MEM_ENCRYPTION_CONTEXT|NUMA_(SOCKET|CORE|THREAD|MEMORY_MB)|` +
	`NET_BW_[EI]GR_KILOBIT_PER_SEC|NET_PACKET_RATE_([EI]GR_)?KILOPACKET_PER_SEC)$`)

// IsPlacementClass reports whether name is a standard resource class, or a well-formed custom one.
func IsPlacementClass(name string) bool { return placementClass.MatchString(name) }
