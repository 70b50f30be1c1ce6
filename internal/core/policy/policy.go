// Package policy says what a batch policy is. The policies are in the packages below it.
package policy

import (
	"time"

	"nova-crossfill/internal/core/model"
)

// Hint is the scheduler hint with which a tenant names a policy.
const Hint = "crossfill:policy"

// A Policy reads a request's hints, once. fleet has every host, also those
// that the filters will reject. An error refuses the request and is shown to
// the tenant. A nil Steer leaves the request to the weighers.
type Policy func(req *model.Request, fleet []*model.Host, now time.Time) (Steer, error)

// A Steer is called once for each server of a request, in order. It returns
// the ranked hosts in the order that it prefers, and may leave some out or
// reorder the slice in place. The server goes to the first, and the next ones
// are its alternates.
type Steer func(turn Turn) []model.Weighed

// Turn is the state in which one server is placed.
type Turn struct {
	// Ranked has the hosts that pass the filters and have room for this
	// server, best first by weight. They include the use of Earlier.
	Ranked []model.Weighed
	// Earlier has the picks for the request's servers so far, so this turn is
	// for Instances[len(Earlier)].
	Earlier []model.Pick
}
