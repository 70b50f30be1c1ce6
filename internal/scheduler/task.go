package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/model"
	"nova-crossfill/internal/nova/object"
	"nova-crossfill/internal/oslolog"
	"nova-crossfill/internal/policy"
)

// task is one select_destinations call.
type task struct {
	*Service
	rules *Rules
	call  *amqp.Request
	log   *logrus.Entry
	req   *model.Request
	// claiming is false for a rebuild, and for a caller that names no servers.
	claiming   bool
	alternates int
}

var errAbandoned = errors.New("the request waited so long that nova has given it up")

func (t *task) run(ctx context.Context, args selectArgs) ([]model.Pick, error) {
	began := time.Now()
	spec, err := object.DecodeSpec(args.Spec, t.rules.Release)
	if err != nil {
		return nil, err
	}
	if t.req, err = spec.Request(args.Instances); err != nil {
		return nil, err
	}
	if t.req.Instances[0] != "" {
		t.log = t.log.WithField(oslolog.Instance, t.req.Instances[0])
	}
	t.req.ProjectID, t.req.UserID = cmp.Or(t.req.ProjectID, t.call.Context.ProjectID), cmp.Or(t.req.UserID, t.call.Context.UserID)
	t.claiming = t.claiming && !t.req.Rebuild
	if err := t.prepare(ctx); err != nil {
		return nil, err
	}
	picks, err := t.placeInGroup(ctx)
	if err == nil {
		t.log.Infof("Selected %s in %d ms", describe(picks), time.Since(began).Milliseconds())
	}
	return picks, err
}

// prepare adds to the request what the cloud knows.
func (t *task) prepare(ctx context.Context) error {
	req := t.req
	if req.Rebuild {
		return nil
	}
	if err := t.checkStillWanted(ctx); err != nil {
		return err
	}
	if err := t.rules.Prefilters.Apply(ctx, req, lookups{t.Service}); err != nil {
		return err
	}
	if t.claiming && req.Hint(policy.Hint) != "" {
		mappings, err := t.DB.Mappings(ctx, req.Instances[:1])
		if err != nil {
			return err
		}
		req.Move = mappings[req.Instances[0]].Cell != ""
	}
	if named := slices.Concat(req.Hints["same_host"], req.Hints["different_host"]); len(named) > 0 {
		servers, err := t.locate(ctx, named, true)
		if err != nil {
			return err
		}
		req.Located = map[string][]string{}
		for _, server := range servers {
			if !server.Deleted {
				req.Located[server.UUID] = server.Hosts
			}
		}
	}
	return t.aim(ctx)
}

// checkStillWanted stops a call that sat in the broker until its caller timed
// out. A message has no send time, so the age is that of the API request.
func (t *task) checkStillWanted(ctx context.Context) error {
	sent := t.call.Context.Timestamp
	if !t.claiming || t.call.Timeout <= 0 || sent.IsZero() || time.Since(sent) < t.call.Timeout {
		return nil
	}
	records, err := t.records(ctx, t.req.Instances)
	if err != nil {
		return err
	}
	for _, r := range records {
		if r.Waiting || r.Seeking {
			return nil
		}
	}
	return errAbandoned
}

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

// describe lists the hosts picked, with a count where one took several servers.
func describe(picks []model.Pick) string {
	const most = 20
	var names []string
	counts := map[string]int{}
	for _, pick := range picks {
		if counts[pick.Host.Name]++; counts[pick.Host.Name] == 1 {
			names = append(names, pick.Host.Name)
		}
	}
	if len(picks) == 1 {
		return names[0]
	}
	listed := names[:min(len(names), most)]
	for i, name := range listed {
		listed[i] = fmt.Sprintf("%s (%d)", name, counts[name])
	}
	if len(names) > most {
		listed = append(listed, "...")
	}
	return fmt.Sprintf("%d hosts for %d servers: %s", len(counts), len(picks), strings.Join(listed, ", "))
}
