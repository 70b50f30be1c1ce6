package mover

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/study/sheet"
	"nova-crossfill/internal/study/sim"
	"nova-crossfill/internal/tenant/cloud"
)

const (
	hostCPUs  = 8
	moveTime  = 10 * time.Second
	downAfter = 30 * time.Second
)

// nova is a cloud in memory. As the real one does, it takes any request to move a server
// that is at rest, and fails the migration later if the host is disabled or full.
type nova struct {
	t  *testing.T
	mu sync.Mutex
	// reasons has an entry for each host, which is empty if it is enabled.
	reasons map[string]string
	// off has the time at which each host that is off went off.
	off        map[string]time.Time
	servers    map[string]*server
	migrations []*Migration
	// fate says how a move goes: "" for well, "fails" or "hangs".
	fate      func(server, to string) string
	forbidden bool

	refusals, mostAtOnce, mostPerHost, mostDisabled, changes int
}

type server struct {
	Server
	cpus int64
	// to is the other host on which it holds room.
	to    string
	abort chan struct{}
}

// inCloud runs a test in fake time, on hosts h0, h1 and so on with servers of these vCPUs, named v0, v1 and so on.
func inCloud(t *testing.T, loads [][]int64, test func(*testing.T, *nova)) {
	synctest.Test(t, func(t *testing.T) {
		n := &nova{t: t, reasons: map[string]string{}, off: map[string]time.Time{}, servers: map[string]*server{}, fate: func(string, string) string { return "" }}
		for i, load := range loads {
			host := fmt.Sprint("h", i)
			n.reasons[host] = ""
			for _, cpus := range load {
				n.servers[fmt.Sprint("v", len(n.servers))] = &server{Server: Server{Host: host, State: "active"}, cpus: cpus}
			}
		}
		test(t, n)
		time.Sleep(time.Hour)
	})
}

func (n *nova) mover(cold bool) *Mover {
	m := &Mover{
		Options: Options{Parallel: 3, PerHost: 1, Timeout: time.Minute, HostTimeout: time.Minute},
		Nova:    n, Held: func(context.Context) bool { return true }, Progress: io.Discard,
		Read: func(context.Context) (*moves.Cloud, error) { return n.cloud(cold), nil },
	}
	if err := m.Start(n.t.Context()); err != nil {
		n.t.Fatal(err)
	}
	return m
}

func (n *nova) cloud(cold bool) *moves.Cloud {
	n.mu.Lock()
	defer n.mu.Unlock()
	var (
		hosts []sheet.Host
		vms   []sheet.VM
	)
	for _, name := range slices.Sorted(maps.Keys(n.reasons)) {
		hosts = append(hosts, sheet.Host{Name: name, Total: model.Resources{hostCPUs, 100}, CPURatio: 1, RAMRatio: 1})
	}
	for _, name := range slices.Sorted(maps.Keys(n.servers)) {
		s := n.servers[name]
		vms = append(vms, sheet.VM{Name: name, Demand: model.Resources{s.cpus, 1}, Host: s.Host, Pinned: s.Task != "" || s.State == "resized"})
	}
	c, _ := sim.NewCloud(hosts, vms)
	c.Cold = cold
	for _, h := range c.Hosts {
		h.Service.Disabled = n.reasons[h.Name] != ""
		for name, s := range n.servers {
			if c.Guests[name].Busy, c.Guests[name].Stopped = s.Task != "", s.State == "stopped"; s.to == h.Name {
				h.Used = h.Used.Plus(model.Resources{s.cpus, 1})
			}
		}
	}
	return c
}

func (n *nova) with(do func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
}

func (n *nova) inUse() (hosts []string) {
	n.with(func() {
		for _, s := range n.servers {
			hosts = append(hosts, s.Host)
		}
	})
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (n *nova) disabled() map[string]string {
	n.mu.Lock()
	defer n.mu.Unlock()
	reasons := maps.Clone(n.reasons)
	maps.DeleteFunc(reasons, func(_, reason string) bool { return reason == "" })
	return reasons
}

func status(code int) error { return &cloud.Error{Status: code, Message: http.StatusText(code)} }

func (n *nova) Services(_ context.Context, only string) (all []Service, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.forbidden {
		return nil, status(http.StatusForbidden)
	}
	for host, reason := range n.reasons {
		s := Service{ID: host, Host: host, Status: "enabled", State: "up", Reason: reason, Heartbeat: time.Now().Truncate(10 * time.Second).String()}
		if reason != "" {
			s.Status = "disabled"
		}
		if since, off := n.off[host]; off && time.Since(since) > downAfter {
			s.State = "down"
		}
		if only == "" || only == host {
			all = append(all, s)
		}
	}
	return all, nil
}

func (n *nova) SetDisabled(_ context.Context, host, reason string) error {
	n.with(func() {
		if since, off := n.off[host]; off && time.Since(since) <= downAfter {
			n.t.Errorf("nova's API would wait for an answer from %s, which is off and counts as up", host)
		}
		n.reasons[host], n.changes = reason, n.changes+1
	})
	n.mostDisabled = max(n.mostDisabled, len(n.disabled()))
	return nil
}

func (n *nova) Server(_ context.Context, id string) (Server, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.servers[id] == nil {
		return Server{}, status(http.StatusNotFound)
	}
	return n.servers[id].Server, nil
}

func (n *nova) Migrate(_ context.Context, id, to string, cold bool) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := n.servers[id]
	if s == nil {
		return status(http.StatusNotFound)
	} else if s.Task != "" || s.State == "resized" || s.State == "stopped" && !cold {
		return status(http.StatusConflict)
	}
	record := &Migration{ID: len(n.migrations), Server: id, Source: s.Host, Status: "running"}
	n.migrations, n.changes = append(n.migrations, record), n.changes+1
	used, atOnce, perHost := s.cpus, 1, map[string]int{s.Host: 1, to: 1}
	for _, other := range n.servers {
		if other.Host == to || other.to == to {
			used += other.cpus
		}
		if other.Task != "" {
			atOnce, perHost[other.Host], perHost[other.to] = atOnce+1, perHost[other.Host]+1, perHost[other.to]+1
		}
	}
	if used > hostCPUs || n.reasons[to] != "" {
		record.Status, n.refusals = "error", n.refusals+1
		return nil
	}
	n.mostAtOnce, n.mostPerHost = max(n.mostAtOnce, atOnce), max(n.mostPerHost, perHost[to], perHost[s.Host])
	s.Task, s.to, s.abort = "migrating", to, make(chan struct{})
	go n.migrate(s, record, n.fate(id, to), cold)
	return nil
}

func (n *nova) migrate(s *server, record *Migration, fate string, cold bool) {
	ending, done := "completed", time.After(moveTime)
	if fate == "hangs" {
		done = nil
	}
	select {
	case <-s.abort:
		ending = "cancelled"
	case <-done:
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch s.Task, record.Status = "", ending; {
	case fate == "fails":
		s.to, record.Status = "", "error"
	case ending == "cancelled":
		s.to = ""
	case cold:
		s.Host, s.to, s.State, record.Status = s.to, s.Host, "resized", "finished"
	default:
		s.Host, s.to = s.to, ""
	}
}

func (n *nova) Migrations(_ context.Context, filter url.Values) (all []Migration, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, m := range slices.Backward(n.migrations) {
		if m.Server == filter.Get("instance_uuid") || m.Status == filter.Get("status") {
			all = append(all, *m)
		}
	}
	return all, nil
}

func (n *nova) Abort(_ context.Context, m Migration) error {
	n.with(func() { close(n.servers[m.Server].abort) })
	return nil
}

func (n *nova) Confirm(_ context.Context, id string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := n.servers[id]
	if s.State != "resized" {
		return status(http.StatusConflict)
	}
	s.State, s.to = "stopped", ""
	for _, m := range n.migrations {
		if m.Server == id && m.Status == "finished" {
			m.Status = "confirmed"
		}
	}
	return nil
}
