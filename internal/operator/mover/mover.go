// Package mover carries out plans through nova's API. All that it must remember is the
// reason for which a host is disabled, so a run that is stopped or killed can be run again.
package mover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/tenant/cloud"
)

// Options bound the moves.
type Options struct {
	// Parallel is the most at once, and PerHost the most at once from and to one host.
	Parallel, PerHost int
	// Timeout is how long a move may take, and HostTimeout how long a host may take to come up or go down.
	Timeout, HostTimeout time.Duration
}

// Mover does one command's work.
type Mover struct {
	Options
	Nova Nova
	// Read reads the cloud afresh.
	Read func(context.Context) (*moves.Cloud, error)
	// Held reports whether this run still has the lock that keeps other runs out.
	Held     func(context.Context) bool
	Progress io.Writer

	// reasons has, for each host that is disabled, why.
	reasons map[string]string
	// failures are by the server's UUID.
	failures map[string][]failure
	// waitedFor has the servers and claims that have been given up on.
	waitedFor map[string]bool
	// made counts the moves that have ended well, and setbacks those that have not since the last.
	made, setbacks int
	printing       sync.Mutex
}

type failure struct {
	host string
	err  error
}

const (
	// A server that has failed to move so often stays, and so many failures in a row end the run.
	mostFailures = 3
	mostSetbacks = 10
	// claimPatience is how long a claim with no server is waited for. One that has leaked never goes.
	claimPatience = 30 * time.Second
	lookEvery     = 2 * time.Second
)

// Start checks the credentials, and changes nothing.
func (m *Mover) Start(ctx context.Context) error {
	services, err := m.Nova.Services(ctx, "")
	if hasStatus(err, http.StatusForbidden) {
		return fmt.Errorf("--apply needs an admin's credentials, and nova refuses these: %w", err)
	} else if err != nil {
		return fmt.Errorf("listing nova's services: %w", err)
	}
	m.reasons, m.failures, m.waitedFor = map[string]string{}, map[string][]failure{}, map[string]bool{}
	for _, s := range services {
		if s.Status == "disabled" {
			m.reasons[s.Host] = s.Reason
		}
	}
	return nil
}

// Made counts the moves that have been made.
func (m *Mover) Made() int { return m.made }

func (m *Mover) say(format string, args ...any) {
	m.printing.Lock()
	defer m.printing.Unlock()
	fmt.Fprintln(m.Progress, time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

// Look reads the cloud once nova has ended what it is doing on the hosts, and adds what the failed moves have shown.
func (m *Mover) Look(ctx context.Context, hosts []string) (*moves.Cloud, error) {
	said := ""
	for began := time.Now(); ; {
		c, err := m.Read(ctx)
		if err != nil {
			return nil, err
		}
		if c.Cold {
			if err := m.confirmLeftovers(ctx); err != nil {
				return nil, err
			}
		}
		what, patience := m.unsettled(c, hosts)
		switch {
		case what == "":
			m.barFailures(c)
			return c, nil
		case time.Since(began) > patience:
			m.waitedFor[what] = true
		case what != said:
			m.say("waiting for %s", what)
		}
		if said = what; cloud.Pause(ctx, lookEvery) != nil {
			return nil, ctx.Err()
		}
	}
}

func (m *Mover) unsettled(c *moves.Cloud, hosts []string) (what string, patience time.Duration) {
	for _, h := range c.Hosts {
		if !slices.Contains(hosts, h.Name) {
			continue
		}
		for _, s := range h.Servers {
			if what = fmt.Sprintf("nova to finish with server %s on %s", s.UUID, h.Name); c.Guests[s.UUID].Busy && !m.waitedFor[what] {
				return what, m.Timeout
			}
		}
		if what = "a claim on " + h.Name + " that has no server"; h.HasStrayClaim() && !m.waitedFor[what] {
			return what, claimPatience
		}
	}
	return "", 0
}

func (m *Mover) barFailures(c *moves.Cloud) {
	for uuid, failures := range m.failures {
		g := c.Guests[uuid]
		if g == nil {
			continue
		}
		// A first failure may be chance, and the host may be the only one with room.
		for _, f := range failures[1:] {
			g.Barred = append(g.Barred, f.host)
		}
		if len(failures) >= mostFailures {
			g.Fixed = moves.Hindrance{Cause: moves.MovesFailed, Detail: fmt.Sprintf("%d times, the last time so: %v", len(failures), failures[len(failures)-1].err)}
		}
	}
}

var errLockLost = errors.New("the broker has dropped this run's lock, so another run may have started; run the command again")

// Failed counts the moves that have failed.
func (m *Mover) Failed() (n int) {
	for _, failures := range m.failures {
		n += len(failures)
	}
	return n
}

func hostNamed(c *moves.Cloud, name string) *model.Host {
	if i := slices.IndexFunc(c.Hosts, func(h *model.Host) bool { return h.Name == name }); i >= 0 {
		return c.Hosts[i]
	}
	return nil
}
