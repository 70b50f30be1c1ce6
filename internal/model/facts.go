package model

// Facts is what a compute node reports about its hardware and hypervisor.
type Facts struct {
	VCPUs  int64
	RAMMB  int64
	DiskGB int64

	CPUAllocationRatio  float64
	RAMAllocationRatio  float64
	DiskAllocationRatio float64

	HypervisorVersion int64
}
