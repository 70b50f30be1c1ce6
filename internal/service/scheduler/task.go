package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/openstack/oslolog"
)

// task is one select_destinations call.
type task struct {
	*Service
	rules *Rules
	call  *amqp.Request
	log   *logrus.Entry
	spec  *object.Spec
	req   *model.Request
	// instances are the caller's, even if the request cannot be read.
	instances []string
	// claiming is false for a rebuild, and for a caller that names no servers.
	claiming   bool
	alternates int
	// adds is set if the servers may hold allocations elsewhere, which they keep.
	adds bool
	// decision is the last one made.
	decision model.Decision
}

var errAbandoned = errors.New("the request waited so long that nova has given it up")

func (s *Service) newTask(call *amqp.Request) *task {
	return &task{Service: s, rules: s.rules.Load(), call: call, log: oslolog.ForRequest(s.log, call.Context)}
}

// run leaves a pick for each server in the task's decision, or fails.
func (t *task) run(ctx context.Context) error {
	if err := t.checkStillWanted(ctx); err != nil {
		return err
	}
	if err := t.prepare(ctx); err != nil {
		return err
	}
	t.announce("start")
	if err := t.placeInGroup(ctx); err != nil {
		return err
	}
	t.announce("end")
	return nil
}

func (t *task) decode(args selectArgs) error {
	for _, id := range args.Instances {
		if uuid.Validate(id) != nil {
			return fmt.Errorf("instance_uuids holds %.40q, which is not a UUID", id)
		}
	}
	if t.instances = args.Instances; len(t.instances) > 0 {
		t.log = t.log.WithField(oslolog.Instance, t.instances[0])
	}
	spec, err := object.DecodeSpec(args.Spec, t.rules.Release)
	if err != nil {
		return err
	}
	if args.Objects && args.Alternates {
		t.alternates = t.options.Alternates
	}
	return t.take(spec, args.Instances)
}

// take makes the spec the task's request. With no instances, nothing will be claimed.
func (t *task) take(spec *object.Spec, instances []string) (err error) {
	if t.req, err = spec.Request(instances); err != nil {
		return err
	}
	t.spec, t.instances = spec, t.req.Instances
	t.claiming, t.adds = instances != nil && !t.req.Rebuild, len(t.req.IgnoreHosts) > 0
	t.req.ProjectID, t.req.UserID = cmp.Or(t.req.ProjectID, t.call.Context.ProjectID), cmp.Or(t.req.UserID, t.call.Context.UserID)
	return nil
}

// prepare adds to the request what the cloud knows.
func (t *task) prepare(ctx context.Context) error {
	req := t.req
	if req.Rebuild {
		return nil
	}
	if err := t.rules.Prefilters.Apply(ctx, req, lookups{t.Service}); err != nil {
		return err
	}
	if t.rules.Neighbours {
		req.Neighbours = t.fleet.Neighbours(ctx, &req.Image)
	}
	if req.Hint(policy.Hint) != "" {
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
	if !t.claiming || t.call.Timeout <= 0 || sent.IsZero() || t.call.Received.Sub(sent) < t.call.Timeout {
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
