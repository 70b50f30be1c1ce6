package mover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"nova-crossfill/internal/core/moves"
)

const (
	// planLifetime is how long a plan is followed before the cloud is read again.
	planLifetime = 10 * time.Minute
	// lookahead bounds the search for a move that can start.
	lookahead = 1000
)

// run follows one plan.
type run struct {
	*Mover
	// left has the moves that have not ended, in the plan's order.
	left    []*job
	running int
	ended   chan *job
	// closing has the hosts that are disabled for as long as their servers are leaving.
	closing []string
}

type job struct {
	moves.Move
	began time.Time
	err   error
}

// carryOut makes the moves, several at once where their order allows. After a setback, or once the
// plan is old, it starts no more, and reports false. An error means that no other plan would help.
func (m *Mover) carryOut(ctx context.Context, plan []moves.Move, closing []string) (whole bool, err error) {
	r := &run{Mover: m, ended: make(chan *job), closing: closing}
	for _, move := range plan {
		r.left = append(r.left, &job{Move: move})
	}
	total, expires := m.made+len(plan), time.Now().Add(planLifetime)
	for going := true; ; {
		for going && err == nil && r.running < m.Parallel && time.Now().Before(expires) {
			next := r.next()
			if next == nil {
				break
			}
			going, err = r.start(ctx, next)
		}
		if r.running == 0 {
			return going && len(r.left) == 0, cmp.Or(ctx.Err(), err)
		}
		j := <-r.ended
		r.running, r.left = r.running-1, slices.DeleteFunc(r.left, func(other *job) bool { return other == j })
		if ctx.Err() != nil {
			going = false
		} else if going, err = going && j.err == nil, cmp.Or(err, r.record(j, total)); going && err == nil {
			err = r.reopen(ctx, j.From)
		}
	}
}

// next returns a move that fits now. The plan counts on the room that earlier moves leave on its host.
func (r *run) next() *job {
	busy := map[string]int{}
	for _, j := range r.left[:min(len(r.left), lookahead)] {
		if !j.began.IsZero() {
			busy[j.From]++
			busy[j.To]++
		}
	}
	closed := len(WithReason(r.reasons, Consolidating))
	leaving, arriving, moving := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, j := range r.left[:min(len(r.left), lookahead)] {
		waits := leaving[j.To] || moving[j.Before.UUID] || busy[j.From] >= r.PerHost || busy[j.To] >= r.PerHost
		// A disabled host takes no server, and boots need the room of those that can wait.
		if !waits && r.mustClose(j.From) {
			waits = arriving[j.From] || closed >= r.Parallel && r.running > 0
		}
		if !waits && j.began.IsZero() {
			return j
		}
		leaving[j.From], arriving[j.To], moving[j.Before.UUID] = true, true, true
	}
	return nil
}

func (r *run) mustClose(host string) bool {
	return r.reasons[host] != Consolidating && slices.Contains(r.closing, host)
}

func (r *run) start(ctx context.Context, j *job) (bool, error) {
	if r.mustClose(j.From) {
		if ours, err := r.change(ctx, j.From, Consolidating, ""); !ours {
			return false, err
		}
	}
	if !r.Held(ctx) {
		return false, errLockLost
	}
	j.began, r.running = time.Now(), r.running+1
	go func() {
		j.err = r.migrate(ctx, j.Move)
		r.ended <- j
	}()
	return true, nil
}

func (r *run) reopen(ctx context.Context, host string) error {
	if r.reasons[host] != Consolidating || slices.ContainsFunc(r.left, func(j *job) bool { return j.From == host }) {
		return nil
	}
	return r.enable(ctx, Consolidating, host)
}

func (r *run) record(j *job, total int) error {
	what := fmt.Sprintf("%s %q from %s to %s", j.Before.UUID, j.Name, j.From, j.To)
	if j.err == nil {
		r.made, r.setbacks = r.made+1, 0
		r.say("[%d/%d] moved %s in %.0f s", r.made, total, what, time.Since(j.began).Seconds())
		return nil
	}
	r.say("did not move %s: %v", what, j.err)
	if !errors.Is(j.err, errChanged) {
		r.failures[j.Before.UUID] = append(r.failures[j.Before.UUID], failure{j.To, j.err})
	}
	switch r.setbacks++; {
	case hasStatus(j.err, http.StatusForbidden) || hasStatus(j.err, http.StatusUnauthorized):
		return fmt.Errorf("nova does not let these credentials migrate servers: %w", j.err)
	case r.setbacks >= mostSetbacks:
		return fmt.Errorf("stopping after %d moves in a row have failed; the last: %w", r.setbacks, j.err)
	}
	return nil
}
