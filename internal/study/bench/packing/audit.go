package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"

	"nova-crossfill/internal/core/load"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/study/sim"
)

//go:embed audit.py
var auditScript string

// strategy is one of Watcher's, and how it is run.
type strategy struct {
	Name string `json:"strategy"`
	// Threshold is the percent of its threads from which workload_balance cools a host.
	Threshold float64 `json:"threshold"`
	// steps is the strategy's default period, over which it averages readings.
	steps int
	every float64
}

// workload_balance makes one move an audit, so an audit each hour can spend the whole budget.
var strategies = []strategy{
	{Name: "workload_balance", Threshold: 80, steps: 1, every: day / 24},
	{Name: "vm_workload_consolidation", steps: 12, every: day},
}

// audit is a question to the script.
type audit struct {
	strategy
	Hosts []auditedHost `json:"hosts"`
}

type auditedHost struct {
	sized
	Capacity int64 `json:"vcpu_capacity"`
	// Busy has each VM's busy vCPUs, if it has readings.
	Busy map[string]float64 `json:"busy"`
}

// watcher is a process that answers one audit after another, since Watcher is slow to start.
type watcher struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	answers *json.Decoder
}

func startWatcher() (*watcher, error) {
	cmd := exec.Command("/usr/bin/python3", "-c", auditScript)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &watcher{cmd, in, json.NewDecoder(out)}, cmd.Start()
}

// stop has no error, since one that mattered has failed an audit.
func (w *watcher) stop() {
	_ = w.in.Close()
	_ = w.cmd.Wait()
}

func (w *watcher) peer(s strategy) *sim.Peer {
	return &sim.Peer{Every: s.every, Plan: func(hosts []*model.Host) (plan []sim.PeerMove, err error) {
		question, needed := s.auditOf(hosts)
		if !needed {
			return nil, nil
		}
		if err = json.NewEncoder(w.in).Encode(question); err == nil {
			err = w.answers.Decode(&plan)
		}
		if err != nil {
			return nil, fmt.Errorf("running Watcher, from Debian's python3-watcher: %w", err)
		}
		return plan, nil
	}}
}

// auditOf also reports whether any host is at the threshold, without which Watcher would plan nothing.
func (s strategy) auditOf(hosts []*model.Host) (a audit, needed bool) {
	a.strategy = s
	for _, h := range hosts {
		host := auditedHost{
			sized:    sized{Name: h.Name, VCPUs: h.Threads(), RAMMB: h.Capacity[model.MemoryMB]},
			Capacity: h.Capacity[model.VCPU], Busy: map[string]float64{},
		}
		var sum float64
		for _, server := range h.Servers {
			host.VMs = append(host.VMs, sized{Name: server.UUID, VCPUs: server.Flavor.VCPUs, RAMMB: server.Flavor.MemoryMB})
			if series := server.SeriesIn(h.Readings()); series != nil {
				for step := load.Steps - s.steps; step < load.Steps; step++ {
					host.Busy[server.UUID] += series.Counted(step) / float64(s.steps)
				}
			}
			sum += host.Busy[server.UUID]
		}
		needed = needed || 100*sum >= s.Threshold*float64(h.Threads())
		a.Hosts = append(a.Hosts, host)
	}
	return a, needed
}
