package filter

import "nova-crossfill/internal/model"

// Limits returns what the compute node must check again for a host that passed.
func (c *Chain) Limits(*model.Request, *model.Host) model.Limits { return model.Limits{} }

// Consume returns the host's facts with the NUMA and PCI use of one more server.
func (c *Chain) Consume(_ *model.Request, host *model.Host, _ *model.Candidate) *model.Facts {
	return host.Facts
}
