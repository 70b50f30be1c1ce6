//go:build lab

package moves

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nova-crossfill/e2e/cloud"
)

// The lab's computes watch for these files.
const (
	hold       = "hold-migrations"
	failOne    = "fail-a-migration"
	holdBuilds = "hold-builds"
)

// Four quarters fill a host, and a sliver fits beside them.
var (
	quarter = cloud.Flavor{Name: "quarter", VCPUs: 7, RAMMB: 4096, DiskGB: 10}
	sliver  = cloud.Flavor{Name: "sliver", VCPUs: 1, RAMMB: 512, DiskGB: 1}
)

// zones has the hosts of cell1. cell2 has compute3 and compute6, in the default zone.
var zones = map[string][]string{"east": {"compute1", "compute2"}, "west": {"compute4", "compute5"}}

func zoneOf(host string) string {
	for zone, hosts := range zones {
		if slices.Contains(hosts, host) {
			return zone
		}
	}
	return "nova"
}

// rig is the cloud for one subtest, which leaves it with no server and every host enabled.
type rig struct {
	*cloud.Lab
	*testing.T
	*cloud.Shell
	// bound has the zone that a server asked for.
	bound  map[string]string
	groups map[string][]string
}

func newRig(t *testing.T, c *cloud.Lab) *rig {
	r := &rig{c.For(t), t, c.For(t).NewShell(), map[string]string{}, map[string][]string{}}
	t.Cleanup(func() {
		r.unset(hold, failOne, holdBuilds)
		r.Delete(r.Servers()...)
		for host := range r.Disabled() {
			r.Enable(host)
		}
	})
	return r
}

func (r *rig) set(file string) { r.Control("inside", "touch", "/srv/lab/"+file) }

func (r *rig) unset(files ...string) {
	args := []string{"inside", "rm", "-f"}
	for _, file := range files {
		args = append(args, "/srv/lab/"+file)
	}
	r.Control(args...)
}

func (r *rig) isSet(file string) bool {
	_, err := os.Stat(filepath.Join(r.State, file))
	return !errors.Is(err, fs.ErrNotExist)
}

// lay boots quarters, and waits for all at once.
func (r *rig) lay(boots ...cloud.Boot) []cloud.Server {
	r.Helper()
	var ids []string
	for _, b := range boots {
		b.Flavor = quarter
		for _, id := range r.Create(b) {
			ids = append(ids, id)
			r.bound[id] = b.Zone
			if b.Group != "" {
				r.groups[b.Group] = append(r.groups[b.Group], id)
			}
		}
	}
	all := r.Await(ids...)
	r.wantActive(all)
	return all
}

func (r *rig) wantActive(all []cloud.Server) {
	r.Helper()
	for _, s := range all {
		require.Equal(r, "ACTIVE", s.Status, "%+v", s)
	}
}

// migrating has the servers whose live migrations the driver has begun.
func (r *rig) migrating() []string {
	const running = "select instance_uuid from nova_cell%d.migrations where status = 'running' and deleted = 0"
	return r.Column(fmt.Sprintf(running+" union all "+running, 1, 2))
}

func (r *rig) awaitMove() {
	r.Helper()
	r.Eventually("a move to begin", func() bool { return len(r.migrating()) > 0 })
}

// checkRules fails unless each server is in its zone, apart from its anti-affinity group, and holds just its flavor.
func (r *rig) checkRules(antiAffinity ...string) {
	r.Helper()
	hostOf := map[string]string{}
	for _, s := range r.Servers() {
		hostOf[s.ID] = s.Host
		if s.Status == "ERROR" || r.bound[s.ID] != "" && r.bound[s.ID] != zoneOf(s.Host) {
			r.Errorf("got %+v, which asked for the zone %q", s, r.bound[s.ID])
		}
	}
	for _, group := range antiAffinity {
		seen := map[string]bool{}
		for _, id := range r.groups[group] {
			if host := hostOf[id]; host != "" && seen[host] {
				r.Errorf("%s has two members of an anti-affinity group", host)
			}
			seen[hostOf[id]] = true
		}
	}
	r.CheckAllocations()
}

// roughly runs a command that is killed in its first move, and runs it again. In the second run a migration fails,
// servers are booted, and the doomed server is deleted. It returns the second run, which has not ended.
func (r *rig) roughly(doomed cloud.Server, args ...string) *cloud.Command {
	r.Helper()
	r.set(hold)
	first := r.Command(append(args, "--parallel", "1")...).Begin()
	r.awaitMove()
	r.Command(args...).Exits(1, "another crossfill is changing this cloud")
	first.Kill()
	left := r.migrating()
	r.unset(hold)
	// A server is ACTIVE on its new host some time before the old one ends the migration.
	r.Eventually("the killed run's move to end", func() bool { return len(r.migrating()) == 0 })
	r.Await(left...)

	r.set(hold)
	r.set(failOne)
	second := r.Command(args...).Begin()
	r.awaitMove()
	closed := r.Disabled()
	var booted []string
	for range 3 {
		booted = append(booted, r.Create(cloud.Boot{Flavor: sliver})...)
	}
	for _, s := range r.Await(booted...) {
		assert.NotContains(r, closed, s.Host, "a disabled host was refilled")
		assert.Equal(r, "ACTIVE", s.Status, "%+v", s)
	}
	if slices.Contains(r.migrating(), doomed.ID) {
		r.Log("the server is deleted while it moves")
	}
	r.Delete(doomed)
	r.unset(hold)
	return second
}

// wantFailureMet fails unless the failure that roughly prepared has happened.
func (r *rig) wantFailureMet() {
	r.Helper()
	cloud.Want(r.T, "no migration failed", r.isSet(failOne), false)
}
