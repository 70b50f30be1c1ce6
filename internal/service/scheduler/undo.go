package scheduler

import (
	"context"
	"slices"
	"time"

	"nova-crossfill/internal/openstack/placement"
	"nova-crossfill/internal/service/fleet"
)

const (
	// doubtPeriod is how long a claim whose answer was lost may still turn up.
	doubtPeriod   = 5 * time.Minute
	mostUndoPause = 15 * time.Second
	// longestWaitForNova is nova's default long_rpc_timeout, after which conductor has surely given up.
	longestWaitForNova = 30 * time.Minute
)

// rollback is the claims of one hold, to be taken back.
type rollback struct {
	hold   *fleet.Hold
	claims []*placement.Claim
	// maybeAnswered is set if the caller may have been given the hosts, so that only nova's records can tell.
	maybeAnswered bool
}

func (r rollback) inDoubt() bool { return slices.ContainsFunc(r.claims, (*placement.Claim).InDoubt) }

// undo takes back a hold and its claims. What it cannot finish now goes on in the background.
func (t *task) undo(ctx context.Context, r rollback) (err error) {
	// A claim in doubt has just failed, and the caller is not kept waiting for Placement again.
	if !r.inDoubt() {
		err = t.Placement.Undo(ctx, r.claims)
	}
	r.hold.Release()
	if err != nil || r.inDoubt() {
		t.undoLater(r)
	}
	return err
}

// undoLater tries until Placement answers, and makes one last try when the service stops.
func (t *task) undoLater(r rollback) {
	t.metrics.PendingRollbacks.Inc()
	t.undoing.Go(func() {
		defer t.metrics.PendingRollbacks.Dec()
		ctx, began := context.Background(), time.Now()
		for wait, last := 250*time.Millisecond, false; !last; wait = min(2*wait, mostUndoPause) {
			select {
			case <-t.stopping:
				last = true
			case <-time.After(wait):
			}
			orphans, settled, err := t.orphans(ctx, r)
			if err == nil && len(orphans) > 0 {
				err = t.Placement.UndoIfHeld(ctx, orphans)
				r.hold.Release()
			}
			waited := time.Since(began)
			if err == nil && settled && (last || !r.inDoubt() || waited > doubtPeriod) {
				return
			}
			last = last || err == nil && waited > longestWaitForNova
		}
		for _, claim := range r.claims {
			t.log.Errorf("The claim of server %s may have been left behind; check it with `nova-manage placement audit`", claim.Consumer)
		}
	})
}

// orphans leaves out the claims that a build or move may be using by now.
// settled is false while one is still under way.
func (t *task) orphans(ctx context.Context, r rollback) (orphans []*placement.Claim, settled bool, err error) {
	records, err := t.records(ctx, t.req.Instances)
	if err != nil {
		return nil, false, err
	}
	settled = true
	for i, claim := range r.claims {
		switch server, known := records[claim.Consumer]; {
		case server.Seeking || server.cellDown || r.maybeAnswered && server.Waiting:
			settled = false
		case r.maybeAnswered && !known:
		case server.Deleted || !slices.Contains(server.Hosts, r.hold.Picks[i].Host.Name):
			orphans = append(orphans, claim)
		}
	}
	return orphans, settled, nil
}
