package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/model"
	"nova-crossfill/internal/nova/db"
	"nova-crossfill/internal/placement"
)

var errBroker = errors.New("the message broker is unavailable")

// refusal is a decision that fresh state has confirmed to have no host.
type refusal struct {
	model.Decision
	servers   int
	cellsDown []string
}

// Error starts with stock's words. It names no host, since the tenant sees it.
func (r *refusal) Error() string {
	text := "There are not enough hosts available."
	if r.servers > 1 {
		text += fmt.Sprintf(" %d of %d servers fit.", len(r.Picks), r.servers)
	}
	if len(r.cellsDown) > 0 {
		text += " Cells not answering: " + strings.Join(r.cellsDown, ", ") + "."
	}
	reasons := slices.SortedFunc(maps.Keys(r.Rejected), func(a, b model.Reason) int {
		return cmp.Or(cmp.Compare(r.Rejected[b], r.Rejected[a]), cmp.Compare(a, b))
	})
	if len(reasons) == 0 {
		return text + " No compute host is known."
	}
	counted := make([]string, len(reasons))
	for i, reason := range reasons {
		counted[i] = fmt.Sprintf("%d %s", r.Rejected[reason], reason)
	}
	return text + " Hosts: " + strings.Join(counted, ", ") + "."
}

// noValidHost logs why a request failed, and returns the failure that conductor
// takes for an ordinary refusal. An outage's addresses stay in the log.
func (t *task) noValidHost(err error) *amqp.Failure {
	reason := err.Error()
	for _, outage := range []error{placement.ErrUnavailable, db.ErrUnavailable, errBroker} {
		if errors.Is(err, outage) {
			reason = "Scheduling failed: " + outage.Error() + "."
		}
	}
	if _, refused := errors.AsType[*placement.Error](err); refused {
		reason = "Scheduling failed: Placement refused the request; the scheduler's log has its answer."
	}
	if reason != err.Error() {
		t.log.Errorf("No valid host: %v", err)
	} else if t.req != nil && t.req.Group != nil && t.req.Group.Policy.Hard() {
		group := t.req.Group
		t.log.Infof("No valid host: %v The %s group %s is on %v", err, group.Policy, group.UUID, slices.Sorted(maps.Keys(group.Occupied)))
	} else {
		t.log.Infof("No valid host: %v", err)
	}
	return &amqp.Failure{
		Module: "nova.exception", Class: "NoValidHost", Message: "No valid host was found. " + reason,
		Kwargs: map[string]any{"reason": reason, "code": http.StatusInternalServerError},
	}
}
