package batch

import (
	"context"
	"maps"
	"slices"

	"nova-crossfill/internal/tenant/cloud"
)

// Delete removes every server that carries the batch's tag, and then its groups.
// It returns the servers, and tells gone how many more have left.
func (b *Batch) Delete(ctx context.Context, c cloud.API, gone func(servers int)) ([]Member, error) {
	deleted := []Member{}
	seen, left := map[string]bool{}, 0
	err := cloud.Purge(ctx, c, b.label(), func(servers []cloud.Server) []cloud.Server {
		for _, s := range servers {
			if !seen[s.ID] {
				seen[s.ID] = true
				left++
				deleted = append(deleted, Member{Name: s.Name, ID: s.ID, Status: "DELETED", HostID: s.HostID})
			}
		}
		gone(left - len(servers))
		left = len(servers)
		return servers
	})
	if err != nil {
		return nil, err
	}
	have, err := b.readGroups(ctx, c)
	if err != nil {
		return nil, err
	}
	return deleted, deleteGroups(ctx, c, slices.Collect(maps.Keys(have)))
}
