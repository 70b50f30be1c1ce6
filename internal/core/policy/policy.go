// Package policy says what a batch policy is. The policies are in the packages below it.
package policy

import (
	"strings"
	"time"

	"nova-crossfill/internal/core/model"
)

// Hint is the scheduler hint with which a tenant names a policy.
const Hint = "crossfill:policy"

// Pack is the name of the policy that packs. The others choose a site for a job.
const Pack = "pack"

// Named returns the name that a request's hint gives, or "".
func Named(req *model.Request) string { return strings.ToLower(strings.TrimSpace(req.Hint(Hint))) }

// Chosen is Named for a boot. On a later move the weighers decide.
func Chosen(req *model.Request) string {
	if req.Purpose() != model.ForBoot {
		return ""
	}
	return Named(req)
}

// ChoosesSites reports whether a policy other than Pack places the request.
func ChoosesSites(req *model.Request) bool { return Chosen(req) != "" && Chosen(req) != Pack }

// A Policy reads a request's hints, once. The cloud has every host, also those
// that the filters will reject. An error refuses the request and is shown to
// the tenant. A nil Steer leaves the request to the weighers.
type Policy func(req *model.Request, cloud model.State, now time.Time) (Steer, error)

// A Steer is called once for each server of a request, in order. It returns
// the ranked hosts in the order that it prefers, and may leave some out or
// reorder the slice in place. That order takes the place of the weights, and
// not of the steps before them. The server goes to the first host, and the
// next ones are its alternates.
type Steer func(turn Turn) []model.Weighed

// Turn is the state in which one server is placed.
type Turn struct {
	// Ranked has the hosts that pass the filters and have room for this
	// server, best first. They include the use of Earlier.
	Ranked []model.Weighed
	// Earlier has the picks for the request's servers so far, so this turn is
	// for Instances[len(Earlier)].
	Earlier []model.Pick
}

// Grows reports whether the request's group wants its later members on the host of its first.
// Beside a policy, a soft-affinity group only tells which servers are of the batch.
func Grows(req *model.Request) bool {
	g := req.Group
	return g != nil && (g.Policy == model.Affinity || g.Policy == model.SoftAffinity && Named(req) == "")
}
