package scheduler

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"nova-crossfill/internal/openstack/placement"
	"nova-crossfill/internal/service/fleet"
)

// claimJob is one request's claims, on their way to Placement.
type claimJob struct {
	claims []*placement.Claim
	err    error
}

// claim makes the hold's claims and commits it, or leaves no allocation.
// fromMemory says that Placement has not yet vouched for the hosts.
func (t *task) claim(ctx context.Context, hold *fleet.Hold, fromMemory bool, stillValid func() error) (fleet.Verdict, error) {
	job := &claimJob{err: errors.New("the claim was abandoned")}
	for _, pick := range hold.Picks {
		job.claims = append(job.claims, &placement.Claim{
			Consumer: pick.Instance, ProjectID: t.req.ProjectID, UserID: t.req.UserID, Candidate: pick.Candidate, Adds: t.adds,
		})
	}

	// Memory is nearly always right, so the confirmation runs beside the claim and not before it.
	var (
		confirming sync.WaitGroup
		verdict    fleet.Verdict
		confirmErr error
	)
	if fromMemory {
		confirming.Go(func() { verdict, confirmErr = hold.ConfirmProviders(ctx) })
	}
	// Packing aims every request at one host, whose generation concurrent claims
	// would fight over. A batch fills all of its hosts but the last.
	t.claims.Do(hold.Picks[len(hold.Picks)-1].Host.UUID, job, func(jobs []*claimJob) { t.claimTogether(ctx, jobs) })
	confirming.Wait()

	err := cmp.Or(job.err, confirmErr)
	if err == nil && !verdict.Stale {
		err = hold.ConfirmRoom(ctx)
	}
	if err == nil && !verdict.Stale {
		if err = stillValid(); err == nil {
			hold.Commit()
			t.call.OnUndelivered(func() {
				t.log.Warn("The caller has gone, so its claims are undone")
				t.undoLater(rollback{hold: hold, claims: job.claims})
			})
			t.call.OnUnconfirmed(func() { t.undoLater(rollback{hold: hold, claims: job.claims, maybeAnswered: true}) })
			return verdict, nil
		}
	}
	if undoErr := t.undo(ctx, rollback{hold: hold, claims: job.claims}); undoErr != nil {
		return verdict, cmp.Or(job.err, undoErr)
	}
	if errors.Is(err, placement.ErrNoRoom) {
		t.log.Debugf("Choosing again: %v", err)
		verdict.Stale = true
		return verdict, t.fleet.Refresh(ctx, hold.HostUUIDs())
	}
	return verdict, err
}

// claimTogether makes the claims of several requests in one call.
func (s *Service) claimTogether(ctx context.Context, jobs []*claimJob) {
	var all []*placement.Claim
	consumers := map[string]bool{}
	for _, job := range jobs {
		for _, claim := range job.claims {
			all, consumers[claim.Consumer] = append(all, claim), true
		}
	}
	if len(jobs) > 1 && len(consumers) == len(all) {
		err := s.Placement.Claim(ctx, all)
		if err == nil || errors.Is(err, placement.ErrNoRoom) || errors.Is(err, placement.ErrUnavailable) {
			for _, job := range jobs {
				job.err = err
			}
			return
		}
	}
	// What is wrong with one request must not fail the others.
	for _, job := range jobs {
		job.err = s.Placement.Claim(ctx, job.claims)
	}
}
