package batch

import (
	"context"
	"fmt"
	"slices"

	"nova-crossfill/internal/tenant/cloud"
)

// takeBack removes what this run has created, after nova refused a part of it for a quota that could not be read beforehand.
func (b *Batch) takeBack(ctx context.Context, c cloud.API, before []cloud.Server, newGroups []string, refusal error) error {
	older := map[string]bool{}
	for _, s := range before {
		older[s.ID] = true
	}
	err := cloud.Purge(ctx, c, b.label(), func(servers []cloud.Server) []cloud.Server {
		return slices.DeleteFunc(servers, func(s cloud.Server) bool { return older[s.ID] })
	})
	if err == nil {
		err = deleteGroups(ctx, c, newGroups)
	}
	if err != nil {
		return fmt.Errorf("%w\nRemoving what had been created failed, so use `crossfill batch delete`: %w", refusal, err)
	}
	return fmt.Errorf("the project's quota is too small, so what this run created has been removed:\n  %w\n"+
		"An administrator can raise it. Under unified limits, a limit of 0 may be one that is not registered in Keystone", refusal)
}
