//go:build lab

package moves

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nova-crossfill/e2e/cloud"
	"nova-crossfill/internal/operator/mover"
	"nova-crossfill/internal/operator/plans"
)

func TestMoves(t *testing.T) {
	c := cloud.Attach(t)
	c.AddCompute(cloud.Compute{Name: "compute4"})
	c.AddCompute(cloud.Compute{Name: "compute5"})
	c.AddCompute(cloud.Compute{Name: "compute6", Cell: "cell2"})
	for zone, hosts := range zones {
		c.NewAggregate(map[string]string{"availability_zone": zone}, hosts...)
	}
	c.NewFlavor(quarter)
	c.NewFlavor(sliver)
	scheduler := c.StartWatched("[crossfill]\nredundancy_interval = 1\n")

	t.Run("consolidate", func(t *testing.T) { testConsolidate(newRig(t, c)) })
	t.Run("drain", func(t *testing.T) { testDrain(newRig(t, c)) })
	t.Run("servers that stay", func(t *testing.T) { cloud.Slow(t); testStaying(newRig(t, c)) })
	t.Run("maintain", func(t *testing.T) { cloud.Slow(t); testMaintain(newRig(t, c)) })
	t.Run("power", func(t *testing.T) { cloud.Slow(t); testPower(newRig(t, c)) })
	t.Run("the loss of a host", func(t *testing.T) { testLoss(newRig(t, c), scheduler) })
}

func testConsolidate(r *rig) {
	apart := r.NewGroup("anti-affinity")
	all := r.lay(
		cloud.Boot{Host: "compute1", Zone: "east"}, cloud.Boot{Host: "compute1", Group: apart},
		cloud.Boot{Host: "compute2", Zone: "east"},
		cloud.Boot{Host: "compute4", Zone: "west"}, cloud.Boot{Host: "compute4", Group: apart},
		cloud.Boot{Host: "compute5", Zone: "west"}, cloud.Boot{Host: "compute5"},
		cloud.Boot{Host: "compute3", Count: 2}, cloud.Boot{Host: "compute6"},
	)
	var plan plans.Plan
	r.command("consolidate", "--spare", "0", "-f", "json").exits(0).decode(&plan)
	want(r, "hosts before and after", []int{plan.HostsBefore, plan.HostsAfter}, []int{6, 3})
	want(r, "servers after a plan with no --apply", r.Await(cloud.IDs(all)...), all)

	// The files of a snapshot know zones and groups, but no cells.
	folder := filepath.Join(r.dir, "snapshot")
	r.command("snapshot", folder).exits(0)
	onFiles := r.command("consolidate", "--spare", "0", "-f", "json", "--hosts", folder+"/hosts.csv", "--vms", folder+"/vms.csv")
	onFiles.exits(0).decode(&plan)
	want(r, "hosts before and after, from a snapshot", []int{plan.HostsBefore, plan.HostsAfter}, []int{6, 3})

	r.roughly(all[6], "consolidate", "--spare", "0", "--apply").exits(0, "1 failed")
	r.wantFailureMet()
	want(r, "hosts in use", len(cloud.PerHost(r.Servers())), 3)
	want(r, "disabled", r.disabled(), nil)
	r.checkRules(apart)
}

func testDrain(r *rig) {
	apart := r.NewGroup("anti-affinity")
	// compute2 is the only other host of the zone, and must first give up servers.
	all := r.lay(
		cloud.Boot{Host: "compute1", Zone: "east", Count: 2}, cloud.Boot{Host: "compute1", Group: apart}, cloud.Boot{Host: "compute1"},
		cloud.Boot{Host: "compute2", Count: 3}, cloud.Boot{Host: "compute2", Zone: "east", Group: apart},
	)
	member := r.command("drain", "compute1", "--apply", "--os-cloud", "lab")
	member.Env = append(member.Env, "OS_CLIENT_CONFIG_FILE="+r.NewProject().CloudsYAML())
	member.exits(1, "needs an admin's credentials")
	want(r, "disabled by a member", r.disabled(), nil)

	r.roughly(all[3], "drain", "compute1", "--apply").exits(0)
	r.wantFailureMet()
	want(r, "servers on compute1", cloud.PerHost(r.Servers())["compute1"], 0)
	want(r, "disabled", r.disabled(), map[string]string{"compute1": string(mover.Drained)})
	r.checkRules(apart)
}

func testStaying(r *rig) {
	all := r.lay(cloud.Boot{Host: "compute3", Count: 3})
	running, stopped, marked := all[0], r.Act(all[1], "os-stop", nil), all[2]
	r.SetMetadata(marked, "crossfill:movable", "no")
	r.command("drain", "compute3", "--apply").exits(1, "it is stopped", "its metadata marks it")
	want(r, "disabled by a drain that was refused", r.disabled(), nil)

	r.set(hold)
	r.command("drain", "compute3", "--apply", "--partial", "--timeout", "1s").exits(1, "aborted after 1s")
	r.unset(hold)
	r.checkRules()

	r.command("drain", "compute3", "--apply", "--partial", "--cold").exits(1, "1 server cannot move")
	running.Host, stopped.Host = "compute6", "compute6"
	want(r, "servers", r.Await(cloud.IDs(all)...), []cloud.Server{running, stopped, marked})
	r.checkRules()
}

func testMaintain(r *rig) {
	apart := r.NewGroup("anti-affinity")
	all := r.lay(
		cloud.Boot{Host: "compute1", Zone: "east"}, cloud.Boot{Host: "compute1", Group: apart}, cloud.Boot{Host: "compute1"},
		cloud.Boot{Host: "compute2", Group: apart}, cloud.Boot{Host: "compute3"},
	)
	together := r.lay(cloud.Boot{Host: "compute5", Group: r.NewGroup("affinity"), Count: 2})
	patch := r.script("patch", `echo "$1" >>patched
$lab sql -Ne "select uuid from nova_cell1.instances where host = '$1' and deleted = 0
  union select uuid from nova_cell2.instances where host = '$1' and deleted = 0" >>disturbed`)

	r.roughly(all[2], "maintain", "--apply", "--command", patch).exits(1, "the round skips compute5", "hard affinity group")
	r.wantFailureMet()
	want(r, "patched", r.lines("patched"), []string{"compute1", "compute2", "compute3", "compute4", "compute6"})
	want(r, "servers on a host that was being patched", r.lines("disturbed"), nil)
	want(r, "the affinity group", r.Await(cloud.IDs(together)...), together)
	want(r, "disabled", r.disabled(), nil)
	want(r, "the round file", r.lines("crossfill-round.json"), nil)
	r.checkRules(apart)
}

func testPower(r *rig) {
	r.Cleanup(func() { r.Lab("revive") })
	r.Disable("compute6")
	all := r.lay(cloud.Boot{Host: "compute1", Zone: "east"}, cloud.Boot{Host: "compute3"}, cloud.Boot{Host: "compute3"})
	// Making the heartbeat old spares the minute that nova takes to see a host down.
	off := r.script("off", `echo "$1" >>asked; while [ -e slow ]; do sleep 0.1; done; $lab stop "$1"
$lab sql -e "update nova_cell1.services set last_seen_up = '2020-01-01' where host = '$1'"`)
	power := func(reserve string) []string {
		return []string{"power", "--apply", "--spare", "0", "--reserve", reserve, "--off-command", off, "--on-command", r.script("on", `$lab start "$1"`)}
	}

	slow := filepath.Join(r.dir, "slow")
	r.must(os.WriteFile(slow, nil, 0o600))
	killed := r.start(power("1")...)
	r.Eventually("the first command", func() bool { return len(r.lines("asked")) > 0 })
	r.wantActive(r.lay(cloud.Boot{Zone: "west"}, cloud.Boot{Zone: "east"}))
	r.Delete(all[2])
	r.must(killed.Process.Kill())
	r.must(os.Remove(slow))
	killed.exits(-1)
	asleep := r.lines("asked")[0]

	// The boot has taken the west's reserve, so the host that was going off is needed again.
	r.command(power("1")...).exits(0, "enabled "+asleep)
	r.command(power("0")...).exits(0)
	want(r, "disabled", r.disabled(), map[string]string{"compute2": string(mover.PoweredOff), asleep: string(mover.PoweredOff), "compute6": ""})
	if status := r.Lab("status"); !strings.Contains(status, "compute2 stopped") || !strings.Contains(status, "compute6 running") {
		r.Errorf("got:\n%s", status)
	}

	r.command(power("1")...).exits(0)
	want(r, "disabled", r.disabled(), map[string]string{"compute6": ""})
	burst := r.lay(cloud.Boot{Zone: "east", Count: 5})
	want(r, "the burst's hosts", slices.Sorted(maps.Keys(cloud.PerHost(burst))), zones["east"])
	r.checkRules()
}

func testLoss(r *rig, scheduler *cloud.Scheduler) {
	r.Cleanup(func() { r.Lab("revive") })
	apart := r.NewGroup("anti-affinity")
	r.lay(
		cloud.Boot{Host: "compute1", Zone: "east"}, cloud.Boot{Host: "compute1", Group: apart}, cloud.Boot{Host: "compute1", Count: 2},
		cloud.Boot{Host: "compute2", Count: 3}, cloud.Boot{Host: "compute4", Group: apart}, cloud.Boot{Host: "compute5", Count: 3},
	)
	r.Eventually("the gauge to show no unsafe host", func() bool { return scheduler.Shows("redundancy_unsafe_hosts 0") })

	// This takes the only room for the server that is bound to the east.
	filler := r.lay(cloud.Boot{Host: "compute2"})[0]
	var verdict plans.Redundancy
	r.command("redundancy", "compute1", "-f", "json").exits(0).decode(&verdict)
	want(r, "the verdict", verdict.Hosts[0].Verdict, "proved impossible")
	r.Eventually("the gauge to show an unsafe host", func() bool { return !scheduler.Shows("redundancy_unsafe_hosts 0") })
	r.Delete(filler)

	r.command("redundancy", "compute1", "-f", "json").exits(0).decode(&verdict)
	want(r, "the verdict", []any{verdict.Hosts[0].Verdict, len(verdict.Hosts[0].Evacuations)}, []any{"safe", 4})
	r.Fence("compute1")
	for _, e := range verdict.Hosts[0].Evacuations {
		s := r.Act(cloud.Server{ID: e.UUID}, "evacuate", map[string]any{"host": e.To})
		want(r, "the host and the lost disk", []any{s.Host, s.Status, e.LostDiskGB}, []any{e.To, "ACTIVE", int64(quarter.DiskGB)})
	}
	// nova gives the lost host's share back when its service starts again.
	r.Start("compute1")
	r.Eventually("compute1 to give up its share", func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(r.Allocations())), func(held map[string]cloud.Resources) bool { return held["compute1"] != nil })
	})
	r.checkRules(apart)
}

func TestBootsLeaveTheRoomThatIsKeptForEvacuations(t *testing.T) {
	r := newRig(t, cloud.Attach(t))
	r.NewFlavor(quarter)
	r.Disable("compute3")
	r.StartCrossfill("[crossfill]\nkeep_spare = true\n")
	all := r.lay(cloud.Boot{Count: 4})
	if refused := r.TryBoot(cloud.Boot{Flavor: quarter})[0]; !strings.Contains(refused.Fault, "evacuation") {
		t.Errorf("got %+v", refused)
	}
	r.Cleanup(func() { r.Lab("revive") })
	r.Fence(all[0].Host)
	r.wantActive([]cloud.Server{r.Act(all[0], "evacuate", map[string]any{})})
}
