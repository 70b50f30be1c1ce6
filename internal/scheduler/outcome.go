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
	"nova-crossfill/internal/explain"
	"nova-crossfill/internal/keystone"
	"nova-crossfill/internal/metrics"
	"nova-crossfill/internal/model"
	"nova-crossfill/internal/nova/db"
	"nova-crossfill/internal/placement"
)

var errBroker = errors.New("the message broker is unavailable")

// refusal is a decision that fresh state has confirmed to have no host.
type refusal struct {
	model.Decision
	servers     int
	cellsDown   []string
	doubleCount bool
}

// Error starts with stock's words. It names no host, since the tenant sees it.
func (r *refusal) Error() string {
	text := "There are not enough hosts available."
	if r.servers > 1 {
		text += fmt.Sprintf(" %d of %d servers fit.", len(r.Picks), r.servers)
	}
	if r.doubleCount {
		text += " A resize on the same host needs room for both sizes at once."
	}
	if len(r.cellsDown) > 0 {
		text += " Cells not answering: " + strings.Join(r.cellsDown, ", ") + "."
	}
	var counted []string
	for _, c := range explain.Causes(r.Rejected) {
		counted = append(counted, fmt.Sprintf("%d %s", c.Hosts, c.Cause))
	}
	if len(counted) == 0 {
		return text + " No compute host is known."
	}
	return text + " Hosts: " + strings.Join(counted, ", ") + "."
}

// classify returns how a request ended, and the reason that its tenant may see: an outage's addresses stay in the log.
func classify(err error) (metrics.Result, string) {
	if errors.Is(err, keystone.ErrNoToken) {
		return metrics.PlacementUnavailable, "Scheduling failed: Placement is unavailable, since Keystone gives no token."
	}
	for outage, result := range map[error]metrics.Result{
		placement.ErrUnavailable: metrics.PlacementUnavailable, db.ErrUnavailable: metrics.DatabaseUnavailable, errBroker: metrics.BrokerUnavailable,
	} {
		if errors.Is(err, outage) {
			return result, "Scheduling failed: " + outage.Error() + "."
		}
	}
	_, refused := errors.AsType[*refusal](err)
	_, rejected := errors.AsType[*placement.Error](err)
	switch {
	case err == nil:
		return metrics.Selected, ""
	case refused:
		return metrics.Refused, err.Error()
	case rejected:
		return metrics.Invalid, "Scheduling failed: Placement refused the request; the scheduler's log has its answer."
	case errors.Is(err, errAbandoned):
		return metrics.Stale, err.Error()
	case errors.Is(err, errContended) || errors.Is(err, errLockLost) || errors.Is(err, placement.ErrConsumerChanged):
		return metrics.Contended, "Scheduling failed: " + err.Error() + "."
	}
	return metrics.Invalid, err.Error()
}

// record describes the task as it ended.
func (t *task) record(err error) *explain.Record {
	r := &explain.Record{
		Time: time.Now(), Scheduler: t.options.Host, RequestID: t.call.Context.RequestID, GlobalRequestID: t.call.Context.GlobalRequestID,
		Outcome: explain.Selected, Fit: len(t.decision.Picks), Causes: explain.Causes(t.decision.Rejected), Explanation: t.decision.Explanation,
		Servers: make([]explain.Server, len(t.instances)),
	}
	for i, uuid := range t.instances {
		if r.Servers[i].UUID = uuid; err == nil {
			r.Servers[i].Host = t.decision.Picks[i].Host.Label()
		}
	}
	if t.req != nil {
		r.Flavor = t.req.Flavor.Name
		if g := t.req.Group; g != nil && g.Policy.Hard() && len(g.Occupied) > 0 {
			r.Group = fmt.Sprintf("The %s group %s is on %s.", g.Policy, g.UUID, strings.Join(slices.Sorted(maps.Keys(g.Occupied)), ", "))
		}
	}
	if _, refused := errors.AsType[*refusal](err); refused {
		r.Outcome, r.Reason = explain.Refused, err.Error()
	} else if err != nil {
		r.Outcome, r.Reason, r.Explanation = explain.Failed, err.Error(), model.Explanation{}
	}
	return r
}

// conclude logs, counts and keeps the outcome. It returns any failure in the form that conductor takes for an ordinary refusal.
func (t *task) conclude(err error, took time.Duration) error {
	result, reason := classify(err)
	record := t.record(err)
	t.journal.Add(record)
	t.metrics.Request(result, took)
	switch {
	case err == nil:
		t.log.Infof("Selected %s in %d ms; won by %s", record.Hosts(), took.Milliseconds(), record.DecidedBy)
		return nil
	case reason != err.Error():
		t.log.Errorf("No valid host: %v", err)
	default:
		t.log.Info(strings.TrimSpace("No valid host: " + reason + " " + record.Group))
	}
	if result == metrics.Refused && len(record.Causes) > 0 {
		t.metrics.Refusal(string(record.Causes[0].Cause))
	}
	return &amqp.Failure{
		Module: "nova.exception", Class: "NoValidHost", Message: "No valid host was found. " + reason,
		Kwargs: map[string]any{"reason": reason, "code": http.StatusInternalServerError},
	}
}
