// Package helper runs a site's Python filters and weighers, in processes of the Python that nova is installed in.
package helper

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sirupsen/logrus"

	"nova-crossfill/internal/core/site"
)

// Options say how to start the helper.
type Options struct {
	// Python is a command. If it is empty, nova's is looked for.
	Python []string
	// Args are nova-scheduler's flags that name its config.
	Args []string
	// Timeout is how long a class may take over one call.
	Timeout time.Duration
	// Processes is at least 1. With more, requests go on while one hangs.
	Processes int
	// OursFilter and OursWeigher report whether crossfill itself runs the class with that path.
	OursFilter, OursWeigher func(path string) bool
}

// Helper is safe for concurrent use.
type Helper struct {
	Roster
	// found is nil until the first process has said what nova.conf names.
	found   *catalogue
	options Options
	log     logrus.FieldLogger
	stop    context.CancelFunc
	keepers sync.WaitGroup

	mu sync.Mutex
	// idle has the last one used last, which is likeliest to know the request and the hosts.
	idle []*process
	// asking has the projects with a call under way. Each gets one process, so no tenant can hang them all at once.
	asking map[string]bool
	// suspects are the projects whose call lost its process. They wait for the new one, and leave the others the rest.
	suspects map[string]bool
	live     []*process
	// changed is closed when a waiting call should look again.
	changed chan struct{}
	// broken is why the last start failed.
	broken   error
	restarts int
	spent    map[string]time.Duration
}

// Health is how the helper has fared.
type Health struct {
	Running, Restarts int
	// Spent is the time in each class, such as "filter RackFilter".
	Spent map[string]time.Duration
}

// Start imports the classes that nova.conf names. The Helper is nil if crossfill itself has them all.
func Start(ctx context.Context, options Options, log logrus.FieldLogger) (*Helper, *Roster, error) {
	h := &Helper{options: options, log: log, asking: map[string]bool{}, suspects: map[string]bool{},
		changed: make(chan struct{}), spent: map[string]time.Duration{}}
	first, err := h.launch(ctx)
	if err != nil {
		return nil, nil, err
	}
	if h.Empty() {
		first.kill()
		return nil, &h.Roster, nil
	}
	ctx, h.stop = context.WithCancel(context.WithoutCancel(ctx))
	h.keepers.Go(func() { h.keep(ctx, first) })
	for range options.Processes - 1 {
		h.keepers.Go(func() { h.keep(ctx, h.relaunch(ctx)) })
	}
	return h, &h.Roster, nil
}

// Close ends the processes.
func (h *Helper) Close() {
	h.stop()
	h.keepers.Wait()
}

// Health returns a copy.
func (h *Helper) Health() Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	return Health{Running: h.running(), Restarts: h.restarts, Spent: maps.Clone(h.spent)}
}

// running needs mu held.
func (h *Helper) running() int {
	h.live = slices.DeleteFunc(h.live, (*process).ended)
	return len(h.live)
}

func (h *Helper) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	close(h.changed)
	h.changed = make(chan struct{})
}

// keep offers a process, and a new one each time that it ends.
func (h *Helper) keep(ctx context.Context, p *process) {
	for ; p != nil; p = h.relaunch(ctx) {
		h.update(func() {
			h.idle, h.live, h.broken = slices.Insert(h.idle, 0, p), append(h.live, p), nil
			if h.running() == h.options.Processes {
				clear(h.suspects)
			}
		})
		select {
		case <-ctx.Done():
			p.kill()
			return
		case <-p.exited:
		}
		h.log.Warnf("The Python helper has ended (%v); starting another", p.exit)
		h.update(func() {
			h.idle = slices.DeleteFunc(h.idle, func(other *process) bool { return other == p })
			h.restarts++
		})
	}
}

// relaunch returns nil only once the context has ended.
func (h *Helper) relaunch(ctx context.Context) *process {
	p, _ := backoff.Retry(ctx, func() (*process, error) { return h.launch(ctx) },
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 30 * time.Second}),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			h.log.Errorf("Trying again: %v", err)
			h.update(func() { h.broken = err })
		}))
	return p
}

// take waits for a process. The wait is long enough for a call that hangs, and for a new process after it.
func (h *Helper) take(project string) (*process, error) {
	patience := h.options.Timeout + startPatience
	for timeUp := time.After(patience); ; {
		h.mu.Lock()
		h.idle = slices.DeleteFunc(h.idle, (*process).ended)
		changed, broken := h.changed, h.broken != nil && h.running() == 0
		if n := len(h.idle); n > 0 && !h.asking[project] && (!h.suspects[project] || h.broken != nil) {
			defer h.mu.Unlock()
			p := h.idle[n-1]
			h.idle, h.asking[project] = h.idle[:n-1], true
			return p, nil
		} else if broken {
			defer h.mu.Unlock()
			return nil, &site.Failure{Rule: wholeHelper, Cause: "cannot start", Detail: h.broken.Error()}
		}
		h.mu.Unlock()
		select {
		case <-changed:
		case <-timeUp:
			return nil, &site.Failure{Rule: wholeHelper, Cause: fmt.Sprintf("was busy for %v", patience)}
		}
	}
}

func (h *Helper) giveBack(p *process, project string) {
	h.update(func() {
		delete(h.asking, project)
		if h.idle = append(h.idle, p); p.ended() && h.running() < h.options.Processes {
			h.suspects[project] = true
		}
		for class, spent := range p.spent {
			h.spent[class] += spent
		}
		clear(p.spent)
	})
}
