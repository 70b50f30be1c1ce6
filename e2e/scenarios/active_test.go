//go:build lab

package scenarios

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"nova-crossfill/amqp"
	"nova-crossfill/e2e/cloud"
)

const selected = `crossfill_requests_total{result="selected"}`

func (p process) isActive() bool { return p.metric("crossfill_active") == 1 }

// awaitActive returns the one of the processes that is active.
func (r *rig) awaitActive(all ...process) process {
	r.Helper()
	var active []process
	r.Eventually("one process to be active", func() bool {
		active = slices.DeleteFunc(slices.Clone(all), func(p process) bool { return !p.isActive() })
		return len(active) == 1
	})
	return active[0]
}

// wantServedBy fails the test unless the process answers a few calls in a row.
func (r *rig) wantServedBy(p process) {
	r.Helper()
	before := p.metric(selected)
	for range 6 {
		r.place(cloud.Request{Flavor: tiny})
	}
	cloud.Want(r.T, "calls that the process answered", p.metric(selected)-before, 6)
}

func TestAStandbyTakesOver(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 4})
	var all []process
	for _, host := range []string{"a", "b", "c", "d"} {
		all = append(all, r.start("[DEFAULT]\nhost = "+host+"\n"))
		r.awaitActive(all...)
		ping := amqp.Message{Topic: "scheduler", Server: host, Namespace: "baseapi", Version: "1.0", Method: "ping"}
		ping.Args = map[string]string{"arg": "hello"}
		cloud.Must(t, r.caller.Call(t.Context(), ping, nil))
	}
	r.wantServedBy(all[0])

	thaw := all[0].Freeze()
	r.place(cloud.Request{Flavor: tiny})
	active := r.awaitActive(all[1:]...)
	thaw()
	// Its log differs with what it was doing when it froze, so only the metric tells that it stands by.
	r.awaitActive(all...)
	for _, end := range []func(*cloud.Scheduler){(*cloud.Scheduler).Stop, (*cloud.Scheduler).Kill} {
		r.wantServedBy(active)
		end(active.Scheduler)
		r.place(cloud.Request{Flavor: tiny})
		all = slices.DeleteFunc(all, func(p process) bool { return p == active })
		active = r.awaitActive(all...)
	}
	r.wantServedBy(active)
	cloud.Want(t, "allocations", len(r.Consumers()), 4*6+3)
}

func TestAProcessThatCannotServeGivesWay(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 2})
	placement, cell := newLink(t, placementPort), newLink(t, databasePort)
	one := r.start(placement.asPlacement())
	r.awaitActive(one)
	other := r.start(cell.asCell(r.Lab, "cell2"))

	placement.hang()
	r.awaitActive(other)
	r.wantServedBy(other)

	// With Placement lost to one and a cell to the other, the latter can still place servers.
	cell.Stop()
	r.Eventually("none to be active", func() bool { return !other.isActive() })
	r.wantServedBy(other)

	placement.heal()
	r.awaitActive(one)
	r.wantServedBy(one)

	r.Stop("placement")
	r.Eventually("none to be active", func() bool { return !one.isActive() })
	r.wantFailure(cloud.Request{}, "Placement is unavailable")
	r.Start("placement")
	r.awaitActive(one)
}

func TestTheActiveProcessSharesTheCallsWithStock(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 2})
	r.StartStock(cloud.RowsAreUp + "[scheduler]\nworkers = 1\n")
	all := r.startMany(2, "")
	active := r.awaitActive(all...)
	for range 10 {
		r.place(cloud.Request{Flavor: tiny})
	}
	share := active.metric(selected)
	if share == 0 || share == 10 || all[0].metric(selected)+all[1].metric(selected) != share {
		t.Errorf("of 10 calls, the processes answered %v and %v", all[0].metric(selected), all[1].metric(selected))
	}
}

func TestTheFirstSIGINTFinishesTheRollbacks(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 1})
	placement := newLink(t, placementPort)
	p := r.start(placement.asPlacement())
	r.place(cloud.Request{})
	placement.cutOff()
	r.wantFailure(cloud.Request{Count: 5}, "Placement is unavailable")
	cloud.Want(t, "allocations while Placement is away", len(r.Consumers()), 6)
	// Placement is back, and the process has had no time to find out.
	thaw := p.Freeze()
	placement.heal()
	cloud.Must(t, p.Process.Signal(syscall.SIGINT))
	thaw()
	p.Wait()
	cloud.Want(t, "allocations after the stop", len(r.Consumers()), 1)
}

func TestTheSecondSIGINTExitsAtOnce(t *testing.T) {
	r := newRig(t, cloud.Rows{Count: 1})
	claiming := make(chan error, 2)
	p := r.start(inFrontOfPlacement(t, func(w http.ResponseWriter, call *http.Request, placement http.Handler) {
		if call.Method != http.MethodPost {
			placement.ServeHTTP(w, call)
			return
		}
		claiming <- nil
		<-t.Context().Done()
	}))
	go func() {
		answers, err := r.caller.Select(cloud.Request{Timeout: 20 * time.Second})
		claiming <- fmt.Errorf("the call ended with %v and %w", answers, err)
	}()
	cloud.Must(t, <-claiming)
	cloud.Must(t, p.Process.Signal(syscall.SIGINT))
	p.AwaitLog("finishing the running calls")
	cloud.Must(t, p.Process.Signal(syscall.SIGINT))
	r.Eventually("the exit", func() bool { return !p.Running() })
	p.Kill()
	assert.NotContains(t, p.Log(), "No valid host", "it waited for the call")
}
