package model

// Guest describes the server that is asked for.
type Guest struct {
	Flavor Flavor
}

// Flavor is a server's size.
type Flavor struct {
	Name        string
	VCPUs       int64
	MemoryMB    int64
	RootGB      int64
	EphemeralGB int64
	SwapMB      int64
	ExtraSpecs  map[string]string
}

// Limits is what the filters tell the compute node to check again.
type Limits struct{}
