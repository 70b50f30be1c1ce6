package scheduler

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/core/shadow"
)

// mostShadowed bounds the requests being followed, and with them the calls to Placement.
const mostShadowed = 64

// ShadowTotals is what a shadow has found.
type ShadowTotals struct {
	Verdicts map[shadow.Verdict]int
	shadow.Use
	Refusals []ShadowRefusal
}

// watcher follows the stock scheduler's requests.
type watcher struct {
	*Service
	recent    *shadow.Recent
	twin      *twinKeeper
	places    chan struct{}
	following sync.WaitGroup
	// judging keeps the comparisons to one core, since stock may run on the same machine.
	judging sync.Mutex

	mu     sync.Mutex
	counts map[shadow.Verdict]int
}

// Shadow watches the stock scheduler until the context ends. It writes nothing to the cloud and answers nobody.
func (s *Service) Shadow(ctx context.Context, ready func()) (ShadowTotals, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w := &watcher{Service: s, recent: shadow.NewRecent(), twin: s.newTwinKeeper(), places: make(chan struct{}, mostShadowed), counts: map[shadow.Verdict]int{}}
	s.metrics.ShowShadow(w.twin.use)
	if err := s.watch(ctx); err != nil {
		return ShadowTotals{}, err
	}
	go every(ctx, buildPause, w.followBuilds)
	w.following.Go(func() { w.twin.run(ctx) })
	err := s.Bus.Overhear(ctx, "scheduler", func() {
		s.serving.Store(true)
		s.log.Infof("Starting scheduler node in shadow mode (crossfill, for nova %s, with %d hosts)", s.rules.Load().Release, len(s.Hosts()))
		ready()
	}, func(call *amqp.Request) { w.hear(ctx, call) })
	stop()
	w.following.Wait()
	w.twin.finish(context.WithoutCancel(ctx))
	return ShadowTotals{w.counts, w.twin.use(), w.twin.refusals}, err
}

func unknown(why string) shadow.Finding { return shadow.Finding{Verdict: shadow.Unknown, Why: why} }

func (w *watcher) hear(ctx context.Context, call *amqp.Request) {
	var args selectArgs
	if call.Method != "select_destinations" || json.Unmarshal(call.Args, &args) != nil || len(args.Instances) == 0 {
		return
	}
	r := &overheard{task: w.newTask(call), args: args, heard: time.Now()}
	if err := r.decode(args); err != nil {
		w.count(r, unknown(err.Error()))
		return
	}
	if r.req.Rebuild {
		w.count(r, unknown("a rebuild leaves no allocation to compare"))
		return
	}
	// Even a request that is not followed overlaps those that are.
	w.recent.Hear(r.req, r.heard)
	select {
	case w.places <- struct{}{}:
	default:
		w.recent.Follow(r.instances, true)
		w.count(r, unknown("too many requests are under way"))
		return
	}
	w.twin.expect(r)
	w.following.Go(func() {
		var finding shadow.Finding
		defer func() {
			if cause := recover(); cause != nil {
				finding = unknown(fmt.Sprint("an internal error: ", cause))
			}
			w.count(r, finding)
			w.twin.take(r)
			<-w.places
		}()
		finding = w.follow(ctx, r)
	})
}

func (w *watcher) count(r *overheard, f shadow.Finding) {
	w.mu.Lock()
	w.counts[f.Verdict]++
	w.mu.Unlock()
	w.metrics.Shadow.WithLabelValues(string(f.Verdict)).Inc()
	if f.Verdict == shadow.Rejected {
		r.log.Warnf("Shadow verdict %s: %s", f.Verdict, f.Why)
	} else {
		r.log.Infof("Shadow verdict %s: %s", f.Verdict, f.Why)
	}
}

func (w *watcher) follow(ctx context.Context, r *overheard) shadow.Finding {
	err := w.observe(ctx, r)
	if err != nil {
		return unknown(err.Error())
	}
	first := w.compare(r)
	if first.Objection == "" {
		return first
	}
	// The service would not refuse from memory alone either.
	again, err := w.lookAgain(ctx, r)
	if err != nil {
		return unknown(err.Error())
	}
	return first.Reconsidered(w.compare(again))
}

func (w *watcher) compare(r *overheard) shadow.Finding {
	w.judging.Lock()
	defer w.judging.Unlock()
	return shadow.Compare(r.rules.Pipeline, r.in, r.claims, w.recent.During(r.began(), r.claimed))
}
