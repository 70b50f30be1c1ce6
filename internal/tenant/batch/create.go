package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"nova-crossfill/internal/openstack/api"
	"nova-crossfill/internal/tenant/cloud"
)

const (
	// maxMultiCreate keeps one request within the patience of a load balancer and of nova's RPCs.
	// A longer entry is booted one by one, since nova numbers every multi-create from 1.
	maxMultiCreate = 200
	// settle is how long a batch must stay the same before the requests of a killed run are taken to be over.
	settle = 3 * time.Second

	// Missing is the status of a server that the cloud does not have.
	Missing = "MISSING"
)

// Options tune Create.
type Options struct {
	// Timeout ends the wait when no server has finished booting for this long.
	Timeout time.Duration
	// Booted is told how many more servers have finished booting.
	Booted func(servers int)
}

// Outcome is the state of a batch.
type Outcome struct {
	Batch string `json:"batch"`
	Group string `json:"group"`
	// Apart has the ID of the group of each entry that is kept apart.
	Apart   map[string]string `json:"apart_groups,omitempty"`
	Hosts   int               `json:"hosts_used"`
	Created int               `json:"created"`
	Servers []Member          `json:"servers"`
	// Others carry the batch's tag but are not in its file. They are left alone.
	Others []string `json:"others,omitempty"`
	// Advice has a line for each way in which servers are not up.
	Advice []string `json:"-"`
}

// Member is one server of a batch.
type Member struct {
	Name   string `json:"name"`
	ID     string `json:"id"`
	Status string `json:"status"`
	HostID string `json:"host_id"`
	// Zone is empty until the server has a host.
	Zone  string `json:"availability_zone,omitempty"`
	Fault string `json:"fault,omitempty"`
}

// Unfinished counts the servers that failed, are missing or are still booting.
func (o Outcome) Unfinished() (servers int) {
	for _, m := range o.Servers {
		if m.Status == cloud.Failed || m.Status == cloud.Building || m.Status == Missing {
			servers++
		}
	}
	return servers
}

// Create boots those servers of the batch that the cloud lacks, and waits for them all.
func (b *Batch) Create(ctx context.Context, c cloud.API, options Options) (Outcome, error) {
	have, err := b.readGroups(ctx, c)
	if err != nil {
		return Outcome{}, err
	}
	present, err := b.takeStock(ctx, c, len(have) > 0)
	if err != nil {
		return Outcome{}, err
	}
	if len(present) > 0 { // A killed run's servers may have joined a group since.
		if have, err = b.readGroups(ctx, c); err != nil {
			return Outcome{}, err
		}
	}
	kept, _ := b.sortOut(present)
	if err := b.checkApart(have, kept); err != nil {
		return Outcome{}, err
	}
	boots, err := b.resolve(ctx, c, kept)
	if err != nil {
		return Outcome{}, err
	}
	requests, need := b.lacking(boots, kept)
	newGroups := b.absentGroups(have)
	need[cloud.ServerGroups] = len(newGroups)
	quota, err := c.Quota(ctx)
	if err != nil {
		return Outcome{}, err
	}
	quota.Used[cloud.GroupMembers], need[cloud.GroupMembers] = have.fullest(present, requests)
	if err := quota.Check(need); err != nil {
		return Outcome{}, err
	}
	if err = b.createGroups(ctx, c, have, newGroups); err == nil {
		err = b.submit(ctx, c, have, requests, options.Timeout)
	}
	switch {
	case cloud.QuotaRefused(err):
		return Outcome{}, b.takeBack(ctx, c, present, newGroups, err)
	case api.Refused(err):
		return Outcome{}, fmt.Errorf("%w\nOnce that is put right, run the command again to finish the batch; `crossfill batch delete` removes it", err)
	case err != nil:
		return Outcome{}, fmt.Errorf("%w\nRun the command again to finish the batch, or `crossfill batch delete` to remove it", err)
	}
	outcome, err := b.await(ctx, c, options)
	outcome.Group, outcome.Created = have[b.label()].ID, need[cloud.Instances]
	outcome.Apart = map[string]string{}
	for _, e := range b.Entries {
		if b.Apart[e.Name] {
			outcome.Apart[e.Name] = have[b.groupOf(e)].ID
		}
	}
	return outcome, err
}

// takeStock returns what an earlier run left, once the servers that failed to boot have been cleared away.
func (b *Batch) takeStock(ctx context.Context, c cloud.API, resuming bool) (present []cloud.Server, err error) {
	for before := -1; resuming; before = len(present) {
		if present, err = c.Servers(ctx, b.label()); err != nil {
			return nil, err
		}
		if len(present) == before {
			break
		}
		if err := cloud.Pause(ctx, settle); err != nil {
			return nil, err
		}
	}
	err = cloud.Purge(ctx, c, b.label(), func(servers []cloud.Server) []cloud.Server {
		present = servers
		kept, doomed := b.sortOut(servers)
		for _, s := range kept {
			if s.FailedToBoot() {
				doomed = append(doomed, s)
			}
		}
		return doomed
	})
	return present, err
}

// sortOut finds the server for each name in the file. There can be a second if a request of a killed run arrived late.
func (b *Batch) sortOut(servers []cloud.Server) (kept map[string]cloud.Server, doubles []cloud.Server) {
	named := map[string][]cloud.Server{}
	for _, s := range servers {
		named[s.Name] = append(named[s.Name], s)
	}
	kept = map[string]cloud.Server{}
	for _, e := range b.Entries {
		for _, name := range e.Names() {
			if rivals := named[name]; len(rivals) > 0 {
				slices.SortFunc(rivals, func(x, y cloud.Server) int {
					return cmp.Or(x.Created.Compare(y.Created), cmp.Compare(x.ID, y.ID))
				})
				// The oldest stays, unless it failed and another did not.
				best := max(slices.IndexFunc(rivals, func(s cloud.Server) bool { return !s.FailedToBoot() }), 0)
				kept[name] = rivals[best]
				doubles = append(doubles, slices.Delete(rivals, best, best+1)...)
			}
		}
	}
	return kept, doubles
}

func (e Entry) absent(kept map[string]cloud.Server) []string {
	return slices.DeleteFunc(e.Names(), func(name string) bool { return kept[name].ID != "" })
}

// lacking narrows the request of each entry to the servers that are not present.
func (b *Batch) lacking(whole []cloud.Boot, kept map[string]cloud.Server) (requests []request, need cloud.Amounts) {
	for i, boot := range whole {
		absent, group := b.Entries[i].absent(kept), b.groupOf(b.Entries[i])
		for range absent {
			need.Add(boot.Template)
		}
		if len(absent) == boot.Count && boot.Count <= maxMultiCreate {
			requests = append(requests, request{boot, group})
			continue
		}
		for _, name := range absent {
			boot.Name, boot.Count = name, 1
			requests = append(requests, request{boot, group})
		}
	}
	return requests, need
}

func (b *Batch) await(ctx context.Context, c cloud.API, options Options) (Outcome, error) {
	var reaper cloud.Reaper
	booted, lastBoot := 0, time.Now()
	for {
		asked := time.Now()
		servers, err := c.Servers(ctx, b.label())
		if err != nil {
			return Outcome{}, err
		}
		listing := time.Since(asked)
		kept, doubles := b.sortOut(servers)
		if err := reaper.Reap(ctx, doubles, c.Delete); err != nil {
			return Outcome{}, err
		}
		building := 0
		for _, s := range kept {
			if s.Status == cloud.Building {
				building++
			}
		}
		if more := len(kept) - building - booted; more > 0 {
			options.Booted(more)
			booted, lastBoot = booted+more, time.Now()
		}
		if len(doubles) == 0 && (building == 0 || time.Since(lastBoot) > options.Timeout) {
			return b.outcome(ctx, c, kept, servers), ctx.Err()
		}
		// A long listing is hard work for nova-api, which also has the boots to serve.
		if err := cloud.Pause(ctx, cloud.Poll+2*listing); err != nil {
			return Outcome{}, err
		}
	}
}

func (b *Batch) outcome(ctx context.Context, c cloud.API, kept map[string]cloud.Server, all []cloud.Server) Outcome {
	var members []*cloud.Server
	for _, e := range b.Entries {
		for _, name := range e.Names() {
			s := kept[name]
			s.Name, s.Status = name, cmp.Or(s.Status, Missing)
			members = append(members, &s)
		}
	}
	cloud.FillFaults(ctx, c, members)
	o := Outcome{Batch: b.Name, Advice: advice(members)}
	hosts := map[string]bool{}
	for _, s := range members {
		m := Member{Name: s.Name, ID: s.ID, Status: s.Status, HostID: s.HostID, Fault: s.Fault}
		if s.HostID != "" { // Before that, nova shows the zone that was asked for.
			hosts[s.HostID], m.Zone = true, s.Zone
		}
		o.Servers = append(o.Servers, m)
	}
	o.Hosts = len(hosts)
	for _, s := range all {
		if _, listed := kept[s.Name]; !listed {
			o.Others = append(o.Others, s.Name)
		}
	}
	return o
}

func advice(members []*cloud.Server) (lines []string) {
	var kinds []string
	count := map[string]int{}
	for _, s := range members {
		var kind string
		switch {
		case s.NoRoom():
			kind = "refused: change the file or wait for room, as the fault tells, and then run the command again"
		case s.FailedToBoot():
			kind = "failed to boot: run the command again to retry, and if the fault comes back, show it to the cloud's operator"
		case s.Status == cloud.Failed:
			kind = "failed after running: reboot or delete with `openstack server`, since the command replaces no server that may hold data"
		case s.Status == cloud.Building:
			kind = "still booting: run the command again to go on waiting"
		case s.Status == Missing:
			kind = "missing: run the command again to boot them"
		default:
			continue
		}
		if count[kind]++; count[kind] == 1 {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		lines = append(lines, fmt.Sprintf("%d %s", count[kind], kind))
	}
	return lines
}
