package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
)

// aim narrows the query to the host that the request names, if that is one node.
func (t *task) aim(ctx context.Context) error {
	req := t.req
	host, node := req.Destination.Host, req.Destination.Node
	requested := host != "" || node != ""
	if !requested && len(req.ForceHosts) > 0 {
		host = req.ForceHosts[0]
	}
	if !requested && len(req.ForceNodes) > 0 {
		node = req.ForceNodes[0]
	}
	if host == "" && node == "" {
		return nil
	}
	find := func() []*model.Host {
		// nova asks its database, which ignores letter case.
		return slices.DeleteFunc(t.fleet.Hosts(), func(h *model.Host) bool {
			return host != "" && !strings.EqualFold(h.Name, host) || node != "" && !strings.EqualFold(h.Node, node)
		})
	}
	found := find()
	if len(found) == 0 {
		if err := t.fleet.Reload(ctx); err != nil {
			return err
		}
		found = find()
	}
	switch len(found) {
	case 0:
		return fmt.Errorf("No such host - host: %s node: %s", host, node) //nolint:staticcheck // Stock's words, which scripts match.
	case 1:
		if requested {
			req.Destination.Host, req.Destination.Node = found[0].Name, found[0].Node
		}
		t.narrow(req, found[0].UUID)
	}
	return nil
}

func (t *task) narrow(req *model.Request, hostUUID string) {
	sharing := t.fleet.Sharing()
	req.Query = req.Query.InTree(hostUUID, sharing)
	if req.Fallback != nil {
		req.Fallback = new(req.Fallback.InTree(hostUUID, sharing))
	}
}
