package scheduler

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/placement"
	"nova-crossfill/internal/service/fleet"
)

const (
	// missesBeforeAsking is how often memory may be wrong before Placement is asked about all hosts at once.
	missesBeforeAsking = 8
	maxMisses          = 200
)

var errContended = errors.New("other schedulers kept taking the chosen hosts")

// search is the state of one request's tries.
type search struct {
	*task
	// offers is nil while memory stands in for Placement's candidates.
	offers *offerBook
	barred map[string]model.Reason
	// reloaded is set if the databases and Placement have been read since the last miss.
	reloaded bool
	// clarified is set once the hosts that a refusal could give no good reason for have been read.
	clarified bool
	misses    int
}

// place decides, confirms and claims, until that succeeds or fresh state has
// no host. stillValid has the last word on a claim.
func (t *task) place(ctx context.Context, stillValid func() error) error {
	s := &search{task: t, barred: map[string]model.Reason{}}
	if t.needsCandidates() {
		if err := s.askPlacement(ctx); err != nil {
			return err
		}
	}
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	for s.misses < maxMisses {
		hold, err := t.fleet.Reserve(t.rules.Pipeline, decide.Input{
			Request: t.req, Offers: s.offers.current(), Barred: s.barred, Alternates: t.alternates,
			Explain: true, Now: time.Now(), Rand: random,
		})
		t.decision = hold.Decision
		switch {
		case err != nil:
		case hold.Refused:
			err = s.lookFurther(ctx, hold.Decision)
		case s.offers.lacks(hold.Picks):
			hold.Release()
			err = s.askAbout(ctx, hold.Picks)
		default:
			var won bool
			if won, err = s.try(ctx, hold, stillValid); won {
				return nil
			} else if err == nil {
				err = s.missed(ctx)
			} else if errors.Is(err, placement.ErrAlreadyHeld) {
				if won, err = t.adopt(ctx); won {
					return nil
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return errContended
}

// needsCandidates reports whether the request may draw on providers that memory does not know.
func (t *task) needsCandidates() bool { return !t.req.Rebuild && (!t.req.Flat() || t.fleet.Sharing()) }

// lookFurther returns the refusal only when nothing is left to ask.
func (s *search) lookFurther(ctx context.Context, decision model.Decision) error {
	switch {
	case !s.reloaded:
		s.reloaded = true
		if err := s.fleet.Reload(ctx); err != nil || s.req.Rebuild {
			return err
		}
		return s.askPlacement(ctx)
	case s.offers.widen():
		return nil
	case s.offers != nil && s.offers.Spare == nil && s.needsCandidates():
		return s.askForSpare(ctx)
	case !s.clarified:
		s.clarified = true
		var unsure []string
		for _, miss := range decision.Explanation.Misses {
			if miss.Unsure {
				unsure = append(unsure, miss.UUID)
			}
		}
		if len(unsure) > 0 {
			return s.fleet.Refresh(ctx, unsure)
		}
	}
	return &refusal{Decision: decision, servers: len(s.req.Instances), cellsDown: s.fleet.CellsDown(), doubleCount: s.doubleCounted(ctx, decision)}
}

// doubleCounted reports whether a resize would have fitted on its own host, but for its old size.
func (s *search) doubleCounted(ctx context.Context, decision model.Decision) bool {
	if !s.claiming || s.req.Destination.Cell == "" || len(s.req.IgnoreHosts) > 0 {
		return false
	}
	records, _ := s.records(ctx, s.instances[:1])
	server := records[s.instances[0]]
	return slices.ContainsFunc(decision.Explanation.Misses, func(miss model.Miss) bool {
		host := s.fleet.Host(miss.UUID)
		if host == nil || len(miss.Short) == 0 || !slices.Contains(server.Hosts, host.Name) {
			return false
		}
		vacated := host.Stock
		vacated.Used = vacated.Used.Minus(server.Size)
		class, lacks := vacated.Lacks(s.req.Query.Unsuffixed().Resources)
		// What the host has none of comes from another provider.
		return !lacks || host.Capacity.Of(class) == 0
	})
}

func (s *search) missed(ctx context.Context) error {
	s.misses++
	s.reloaded = false
	s.metrics.Conflicts.Inc()
	if s.needsCandidates() || !s.req.Rebuild && s.misses%missesBeforeAsking == 0 {
		return s.askPlacement(ctx)
	}
	return nil
}

// try confirms and claims a decision. Unless it wins, it leaves nothing held or claimed.
func (s *search) try(ctx context.Context, hold *fleet.Hold, stillValid func() error) (won bool, err error) {
	defer func() {
		if !won || !s.claiming {
			hold.Release()
		}
	}()
	verdict, err := hold.ConfirmRows(ctx)
	if err == nil && !verdict.Stale && s.claiming {
		verdict, err = s.claim(ctx, hold, s.offers == nil, stillValid)
	}
	maps.Copy(s.barred, verdict.Barred)
	return err == nil && !verdict.Stale, err
}
