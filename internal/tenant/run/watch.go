package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"nova-crossfill/internal/tenant/cloud"
	"nova-crossfill/internal/tenant/workflow"
)

const (
	// missingFor is how long a server may be absent from the listings: a request may be under way, or a cell slow.
	missingFor = 10 * time.Second
	// unreadableFor is how long a stopped server's console log may fail to load.
	unreadableFor = time.Minute
	lookEvery     = 2 * time.Second
)

// watch brings each running copy up to date with the listing and its console log.
func (r *runner) watch(ctx context.Context) {
	byName := make(map[string]string, len(r.servers))
	for id, s := range r.servers {
		byName[s.Name] = id
	}
	consoles := make([]*console, len(r.workflow.Tasks))
	var watched []*cloud.Server
	var looks errgroup.Group
	looks.SetLimit(cloud.Parallel)
	for i, task := range r.workflow.Tasks {
		if r.status(task) != running {
			continue
		}
		c := r.latest(task.Name)
		if c.Server == "" {
			c.Server = byName[c.Name]
		}
		if s, listed := r.servers[c.Server]; listed {
			watched = append(watched, &s)
		}
		if r.servers[c.Server].Status == cloud.Stopped && c.stoppedSince.IsZero() {
			c.stoppedSince, c.nextLook = time.Now(), time.Time{}
		}
		if r.worthALook(task, c) {
			looks.Go(func() error { consoles[i] = r.look(ctx, c); return nil })
		}
	}
	_ = looks.Wait()
	cloud.FillFaults(ctx, r.cloud, watched)
	for _, s := range watched {
		r.servers[s.ID] = *s
	}
	for i, task := range r.workflow.Tasks {
		if r.status(task) == running && ctx.Err() == nil { // An interrupted look proves nothing.
			r.judge(task, r.latest(task.Name), consoles[i])
		}
	}
}

// worthALook spares the console of a running command, because asking a dead compute ties up a worker of nova-api.
func (r *runner) worthALook(task workflow.Task, c *Copy) bool {
	switch status := r.servers[c.Server].Status; {
	case time.Now().Before(c.nextLook):
		return false
	case status == cloud.Active:
		lastChance := c.Role == Backup || !task.Backup // nova can be slow to see that a guest has powered off
		return c.Started.IsZero() || lastChance && r.overdue(task, c)
	default:
		return status == cloud.Stopped
	}
}

// look returns nil if the log cannot be read now.
func (r *runner) look(ctx context.Context, c *Copy) *console {
	asked := time.Now()
	log, err := r.cloud.Console(ctx, c.Server)
	c.nextLook = time.Now().Add(lookEvery + 4*time.Since(asked))
	if err != nil {
		return nil
	}
	return new(readConsole(log))
}

func (r *runner) overdue(task workflow.Task, c *Copy) bool {
	return !c.Started.IsZero() && time.Since(c.Started).Seconds() > r.OverdueFactor*task.Runtime+r.OverdueGrace.Seconds()
}

func (r *runner) judge(task workflow.Task, c *Copy, told *console) {
	s, listed := r.servers[c.Server]
	if listed {
		c.missingSince = time.Time{}
	} else if c.missingSince.IsZero() {
		c.missingSince = time.Now()
	}
	if s.HostID != "" {
		c.HostID = s.HostID
	}
	if told != nil && told.started && c.Started.IsZero() {
		c.Started = time.Now()
	}
	switch {
	case !listed && time.Since(c.missingSince) < missingFor:
	case c.Server == "":
		r.retract(task.Name)
	case !listed:
		r.end(task, c, Lost, "its server vanished")
	case told != nil && told.ended && told.status == 0:
		r.end(task, c, Done, "")
	case told != nil && told.ended:
		c.output = told.output
		r.end(task, c, Failed, fmt.Sprintf("exit status %d", told.status))
	case s.NoRoom() && r.othersMakeRoom(task):
		r.retract(task.Name)
		r.hold(s.Fault)
	case s.NoRoom() && r.freed.After(c.Requested): // The refusal may be older than the room.
		r.retract(task.Name)
	case s.NoRoom() && r.awaitsHost(): // That server may be the one that took the room.
	case s.Status == cloud.Failed:
		r.end(task, c, Lost, "its server failed: "+cmp.Or(s.Fault, "nova gives no reason"))
	case s.Status == cloud.Stopped:
		if told != nil || time.Since(c.stoppedSince) > unreadableFor {
			r.end(task, c, Lost, "its server stopped with no result in its console log")
		}
	case r.overdue(task, c):
		r.end(task, c, Lost, fmt.Sprintf("overdue after %s, with a runtime of %gs", time.Since(c.Started).Round(time.Second), task.Runtime))
	case c.Started.IsZero() && time.Since(c.Requested) > r.BootTimeout:
		r.end(task, c, Lost, fmt.Sprintf("its command had not started after %s, with the server in %s", r.BootTimeout, s.Status))
	}
}

// othersMakeRoom reports that the run has a server which will leave its host, apart from the task's own primary.
func (r *runner) othersMakeRoom(task workflow.Task) bool {
	own := 0
	if takesRoom(r.servers[r.Tasks[task.Name][0].Server]) {
		own = 1
	}
	return r.working() > own
}

// awaitsHost reports that a running copy's server has neither reached a host nor been refused.
func (r *runner) awaitsHost() bool {
	return slices.ContainsFunc(r.workflow.Tasks, func(task workflow.Task) bool {
		if r.status(task) != running {
			return false
		}
		s := r.servers[r.latest(task.Name).Server]
		return s.Status == cloud.Building && s.HostID == ""
	})
}

func (r *runner) end(task workflow.Task, c *Copy, result, reason string) {
	c.Result, c.Reason, c.Ended = result, reason, time.Now()
	switch {
	case result == Done:
		r.finished++
		r.say("%q: done", task.Name)
	case c.output != "":
		r.say("%q: %s %s: %s; its output ends:\n%s", task.Name, c.Role, result, reason, c.output)
	default:
		r.say("%q: %s %s: %s", task.Name, c.Role, result, reason)
	}
}
