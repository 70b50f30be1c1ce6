package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"nova-crossfill/amqp"
)

// mostShadowed bounds the requests being followed. Any more overlap anyway.
const mostShadowed = 64

// shadow follows the stock scheduler's requests.
type shadow struct {
	*Service
	following sync.WaitGroup

	mu sync.Mutex
	// open has the requests that stock has yet to answer, and whether each has overlapped another.
	open   map[*task]bool
	counts map[Verdict]int
}

// Shadow watches the stock scheduler until the context ends, and returns the
// count of each verdict. It writes nothing to the cloud and answers nobody.
func (s *Service) Shadow(ctx context.Context, ready func()) (map[Verdict]int, error) {
	sh := &shadow{Service: s, open: map[*task]bool{}, counts: map[Verdict]int{}}
	for _, verdict := range Verdicts {
		s.metrics.Shadow.WithLabelValues(string(verdict))
	}
	if err := s.watch(ctx); err != nil {
		return nil, err
	}
	err := s.Bus.Overhear(ctx, "scheduler", func() {
		s.serving.Store(true)
		s.log.Infof("Starting scheduler node in shadow mode (crossfill, for nova %s, with %d hosts)", s.rules.Load().Release, len(s.Hosts()))
		ready()
	}, func(call *amqp.Request) { sh.hear(ctx, call) })
	sh.following.Wait()
	return sh.counts, err
}

func (sh *shadow) hear(ctx context.Context, call *amqp.Request) {
	var args selectArgs
	if call.Method != "select_destinations" || json.Unmarshal(call.Args, &args) != nil || len(args.Instances) == 0 {
		return
	}
	t := sh.newTask(call)
	sh.mu.Lock()
	for other := range sh.open {
		sh.open[other] = true
	}
	busy := len(sh.open) >= mostShadowed
	if !busy {
		sh.open[t] = len(sh.open) > 0
	}
	sh.mu.Unlock()
	if busy {
		sh.count(t, Unknown, "too many requests are under way")
		return
	}
	sh.following.Go(func() {
		verdict, why := Unknown, "an internal error"
		defer func() {
			if cause := recover(); cause != nil {
				why += fmt.Sprint(": ", cause)
			}
			sh.count(t, verdict, why)
		}()
		verdict, why = sh.follow(ctx, t, args)
	})
}

func (sh *shadow) count(t *task, verdict Verdict, why string) {
	sh.mu.Lock()
	delete(sh.open, t)
	sh.counts[verdict]++
	sh.mu.Unlock()
	sh.metrics.Shadow.WithLabelValues(string(verdict)).Inc()
	if verdict == Rejected {
		t.log.Warnf("Shadow verdict %s: %s", verdict, why)
	} else {
		t.log.Infof("Shadow verdict %s: %s", verdict, why)
	}
}

func (sh *shadow) follow(ctx context.Context, t *task, args selectArgs) (Verdict, string) {
	in, claims, err := t.observe(ctx, args)
	chosen := hostsOf(claims)
	sh.mu.Lock()
	overlapped := sh.open[t]
	sh.mu.Unlock()
	// Whatever the verdict, the next request must see this one's claims.
	if err = errors.Join(err, sh.fleet.Refresh(ctx, slices.Compact(slices.Sorted(slices.Values(chosen))))); err != nil {
		return Unknown, err.Error()
	}
	if overlapped {
		return Unknown, "it overlapped another request"
	}
	verdict, why := t.judge(in, chosen)
	if verdict == Rejected {
		// The service would not refuse from memory alone either.
		in.State = beforeClaims(in.State, sh.fleet.State(), claims)
		return t.judge(in, chosen)
	}
	return verdict, why
}
