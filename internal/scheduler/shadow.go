package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/decide"
)

// Verdict is how the stock scheduler's choice compares with crossfill's.
type Verdict string

// The verdicts, from the least alarming to the most.
const (
	Unknown  Verdict = "unknown"
	Same     Verdict = "same"
	Tie      Verdict = "tie"
	Differs  Verdict = "differs"
	Rejected Verdict = "rejected"
)

// Verdicts lists them in that order.
var Verdicts = []Verdict{Unknown, Same, Tie, Differs, Rejected}

const (
	// mostShadowed bounds the requests being followed. Any more overlap anyway.
	mostShadowed = 64
	// stockPatience is conductor's own, for a scheduler that sends no heartbeat.
	stockPatience = time.Minute
	// tieWeight absorbs the rounding of weights that are added in another order.
	tieWeight = 1e-12
)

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
		s.log.Infof("Starting scheduler node in shadow mode (crossfill, for nova %s, with %d hosts)", s.rules.Load().Release, len(s.fleet.Hosts()))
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
	// Stock reads the rows now, and takes far longer than this to claim.
	if err := sh.fleet.Reload(ctx); err != nil {
		return Unknown, err.Error()
	}
	in, err := t.survey(ctx, args)
	switch {
	case err != nil:
		return Unknown, err.Error()
	case t.req.Rebuild:
		return Unknown, "a rebuild leaves no allocation to compare"
	}
	if in.Offers != nil {
		if early, _ := t.stocksHost(ctx, t.instances[0]); early != "" {
			return Unknown, "stock claimed before crossfill had read the candidates"
		}
	}
	chosen, err := t.awaitStock(ctx)
	if err != nil {
		return Unknown, err.Error()
	}
	sh.mu.Lock()
	overlapped := sh.open[t]
	sh.mu.Unlock()
	if err := sh.fleet.Refresh(ctx, slices.Compact(slices.Sorted(slices.Values(chosen)))); err != nil {
		return Unknown, err.Error()
	}
	if overlapped {
		return Unknown, "it overlapped another request"
	}
	judgements, err := t.rules.Pipeline.Judge(in, chosen)
	if err != nil {
		return Rejected, "stock placed a request that crossfill refuses: " + err.Error()
	}
	return t.worst(judgements, chosen)
}

func (t *task) worst(judgements []decide.Judgement, chosen []string) (worst Verdict, why string) {
	worst = Unknown
	for i, j := range judgements {
		stock, ours := chosen[i], "no host"
		if host := t.fleet.Host(stock); host != nil {
			stock = host.Label()
		}
		if j.Best != nil {
			ours = j.Best.Label()
		}
		verdict, text := Differs, fmt.Sprintf("stock chose %s; crossfill prefers %s, by a weight of %.4g", stock, ours, j.Behind)
		switch {
		case j.Rejected != "":
			verdict, text = Rejected, fmt.Sprintf("stock chose %s, which crossfill rejects as %s; it would choose %s", stock, j.Rejected, ours)
		case j.Best.UUID == chosen[i]:
			verdict, text = Same, "both chose "+stock
		case max(j.Behind, -j.Behind) <= tieWeight:
			verdict, text = Tie, fmt.Sprintf("stock chose %s and crossfill %s, which weigh the same", stock, ours)
		}
		if slices.Index(Verdicts, verdict) > slices.Index(Verdicts, worst) {
			worst, why = verdict, text
		}
	}
	return worst, why
}

// awaitStock returns the UUID of the host that stock claims for each server.
func (t *task) awaitStock(ctx context.Context) ([]string, error) {
	var chosen []string
	for wait, deadline := 50*time.Millisecond, time.Now().Add(stockPatience); len(chosen) < len(t.instances); {
		next := t.instances[len(chosen)]
		// The record is read first: once it shows the wait to be over, any claim is there to see.
		records, err := t.records(ctx, []string{next})
		if err != nil {
			return nil, err
		}
		host, err := t.stocksHost(ctx, next)
		r, known := records[next]
		switch {
		case err != nil:
			return nil, err
		case host != "":
			chosen, deadline = append(chosen, host), time.Now().Add(stockPatience)
		case known && !r.Waiting && !r.Seeking && !r.cellDown || time.Now().After(deadline):
			return nil, errStockRefused
		case !sleep(ctx, wait):
			return nil, ctx.Err()
		default:
			wait = min(wait*5/4, time.Second)
		}
	}
	return chosen, nil
}

var errStockRefused = errors.New("stock claimed no host")

// stocksHost skips the source of an evacuation, which the server also holds.
func (t *task) stocksHost(ctx context.Context, server string) (string, error) {
	holding, err := t.Placement.Holding(ctx, server)
	for provider := range holding {
		host := t.fleet.Host(provider)
		if host != nil && !slices.ContainsFunc(t.req.IgnoreHosts, func(name string) bool { return strings.EqualFold(name, host.Name) }) {
			return provider, nil
		}
	}
	return "", err
}
