package moves

import "nova-crossfill/internal/core/model"

// localDiskGB is the part of a server's disk that the new host cannot reach.
func (c *Cloud) localDiskGB(s *model.Server, _, _ *model.Host) (gb int64) {
	for _, a := range s.Allocations {
		if c.Pools.Find(a.Provider) == nil {
			gb += a.Resources.Of(model.DiskGB)
		}
	}
	return gb
}
