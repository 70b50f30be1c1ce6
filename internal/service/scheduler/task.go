package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/openstack/oslolog"
	"nova-crossfill/internal/service/placer"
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
	job       placer.Job
}

var errAbandoned = errors.New("the request waited so long that nova has given it up")

func (s *Service) newTask(call *amqp.Request) *task {
	return &task{Service: s, rules: s.rules.Load(), call: call, log: oslolog.ForRequest(s.log, call.Context)}
}

// run leaves a pick for each server in the job's decision, or fails.
func (t *task) run(ctx context.Context) error {
	t.job.Prepare = func(ctx context.Context) error {
		err := t.checkStillWanted(ctx)
		if err == nil {
			err = t.prepare(ctx)
		}
		if err == nil {
			t.announce("start")
		}
		return err
	}
	if err := t.placer.Place(ctx, &t.job); err != nil {
		return err
	}
	t.call.OnUndelivered(func() {
		if !t.job.DryRun {
			t.log.Warn("The caller has gone, so its claims are undone")
		}
		t.placer.Abandon(&t.job, false)
	})
	t.call.OnUnconfirmed(func() { t.placer.Abandon(&t.job, true) })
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
		t.job.Alternates = t.options.Alternates
	}
	return t.take(spec, args.Instances)
}

// take makes the spec the task's request. With no instances, nothing will be claimed.
func (t *task) take(spec *object.Spec, instances []string) (err error) {
	if t.req, err = spec.Request(instances); err != nil {
		return err
	}
	t.spec, t.instances = spec, t.req.Instances
	t.job.Request, t.job.Pipeline, t.job.Log, t.job.Prepare = t.req, t.rules.Pipeline, t.log, t.prepare
	if t.rules.Pipeline.Waits && t.call.Context.RequestID != "" {
		t.req.Origin.Context, _ = json.Marshal(t.call.Context) // It is plain data, and leaves out the token.
	}
	t.job.DryRun = instances == nil || t.req.Rebuild
	if t.req.Hint(policy.Hint) != "" {
		t.job.Describe = t.describeMembers
	}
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
	if req.Move {
		// The spec has only the flavor that is wanted. Nothing but the decision's label depends on this.
		records, _ := t.fleet.Records(ctx, req.Instances[:1])
		req.Resize = records[req.Instances[0]].Resizing
	}
	return nil
}

// checkStillWanted stops a call that sat in the broker until its caller timed
// out. A message has no send time, so the age is that of the API request.
func (t *task) checkStillWanted(ctx context.Context) error {
	sent := t.call.Context.Timestamp
	if t.job.DryRun || t.call.Timeout <= 0 || sent.IsZero() || t.call.Received.Sub(sent) < t.call.Timeout {
		return nil
	}
	records, err := t.fleet.Records(ctx, t.req.Instances)
	if err != nil {
		return err
	}
	for _, r := range records {
		if r.Awaited() {
			return nil
		}
	}
	return errAbandoned
}
