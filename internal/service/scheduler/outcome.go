package scheduler

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/service/explain"
	"nova-crossfill/internal/service/metrics"
	"nova-crossfill/internal/service/placer"
)

// record describes the task as it ended.
func (t *task) record(err error) *explain.Record {
	r := &explain.Record{
		Time: time.Now(), Scheduler: t.options.Host, RequestID: t.call.Context.RequestID, GlobalRequestID: t.call.Context.GlobalRequestID,
		Outcome: explain.Selected, Fit: len(t.job.Decision.Picks), Causes: explain.Causes(t.job.Decision.Rejected), Explanation: t.job.Decision.Explanation,
		Servers: make([]explain.Server, len(t.instances)),
	}
	for i, uuid := range t.instances {
		if r.Servers[i].UUID = uuid; err == nil {
			r.Servers[i].Host = t.job.Decision.Picks[i].Host.Label()
		}
	}
	if t.req != nil {
		r.Flavor, r.Purpose = t.req.Flavor.Name, t.req.Purpose()
		if g := t.req.Group; g != nil && g.Policy.Hard() && len(g.Occupied) > 0 {
			r.Group = fmt.Sprintf("The %s group %s is on %s.", g.Policy, g.UUID, strings.Join(slices.Sorted(maps.Keys(g.Occupied)), ", "))
		}
	}
	if refusal, refused := errors.AsType[*placer.Refusal](err); refused {
		r.Outcome, r.Reason = explain.Refused, describe(refusal)
		r.Closest = explain.Causes(refusal.Explanation.Closest)
	} else if err != nil {
		r.Outcome, r.Reason, r.Explanation = explain.Failed, err.Error(), model.Explanation{}
	}
	return r
}

// conclude logs, counts and keeps the outcome. It returns any failure in the form that conductor takes for an ordinary refusal.
func (t *task) conclude(err error, took time.Duration) error {
	result, reason := classify(err, t.options.HideHostCounts)
	record := t.record(err)
	if t.spec != nil {
		record.Request = t.spec.Kept()
	}
	t.journal.Add(record)
	t.metrics.Request(result, took)
	switch {
	case err == nil:
		t.log.Infof("Selected %s in %d ms; won by %s", record.Hosts(), took.Milliseconds(), record.DecidedBy)
		return nil
	case result != metrics.Refused && reason != err.Error():
		t.log.Errorf("No valid host: %v", err)
	default:
		t.log.Info(strings.TrimSpace("No valid host: " + record.Reason + " " + record.Group))
	}
	if result == metrics.Refused && len(record.Closest) > 0 {
		t.metrics.Refusal(string(record.Causes[0].Cause), string(record.Closest[0].Cause))
	}
	return &amqp.Failure{
		Module: "nova.exception", Class: "NoValidHost", Message: "No valid host was found. " + reason,
		Kwargs: map[string]any{"reason": reason, "code": http.StatusInternalServerError},
	}
}
