//go:build lab

package moves

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nova-crossfill/e2e/cloud"
)

// The lab's computes watch for these files.
const (
	hold    = "hold-migrations"
	failOne = "fail-a-migration"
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
	*cloud.Cloud
	*testing.T
	dir string
	// bound has the zone that a server asked for.
	bound  map[string]string
	groups map[string][]string
}

func newRig(t *testing.T, c *cloud.Cloud) *rig {
	r := &rig{c.For(t), t, t.TempDir(), map[string]string{}, map[string][]string{}}
	t.Cleanup(func() {
		r.unset(hold)
		r.unset(failOne)
		r.Delete(r.Servers()...)
		for host := range r.disabled() {
			r.Enable(host)
		}
	})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func want[V any](r *rig, what string, got, want V) {
	r.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (r *rig) set(file string) { r.Lab("inside", "touch", "/srv/lab/"+file) }

func (r *rig) unset(file string) { r.Lab("inside", "rm", "-f", "/srv/lab/"+file) }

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
			ids, r.bound[id] = append(ids, id), b.Zone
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
		if s.Status != "ACTIVE" {
			r.Fatalf("got %+v", s)
		}
	}
}

func (r *rig) disabled() map[string]string {
	reasons := map[string]string{}
	for _, s := range r.Services("nova-compute") {
		if s.Status == "disabled" {
			reasons[s.Host] = s.DisabledReason
		}
	}
	return reasons
}

// migrating has the servers whose live migrations the driver has begun.
func (r *rig) migrating() []string {
	const running = ".migrations where status = 'running' and deleted = 0"
	return r.Column("select instance_uuid from nova_cell1" + running + " union all select instance_uuid from nova_cell2" + running)
}

// checkRules fails unless each server is in its zone, apart from its anti-affinity group, and holds just its flavor.
func (r *rig) checkRules(antiAffinity ...string) {
	r.Helper()
	hostOf := map[string]string{}
	for _, s := range r.Servers() {
		if hostOf[s.ID] = s.Host; s.Status == "ERROR" || r.bound[s.ID] != "" && r.bound[s.ID] != zoneOf(s.Host) {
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

// command is a run of crossfill.
type command struct {
	*exec.Cmd
	r              *rig
	stdout, stderr strings.Builder
}

func (r *rig) command(args ...string) *command {
	c := &command{r: r, Cmd: exec.CommandContext(r.Context(), cloud.Binary(r.T), append(args, "--config-file", r.NovaConf)...)}
	c.Dir, c.Env, c.Stdout, c.Stderr = r.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "LAB_BASE=" + os.Getenv("LAB_BASE")}, &c.stdout, &c.stderr
	return c
}

func (r *rig) start(args ...string) *command {
	c := r.command(args...)
	r.must(c.Start())
	return c
}

// exits waits for the command to end with this code, having printed each of the texts.
func (c *command) exits(code int, texts ...string) *command {
	c.r.Helper()
	if c.Process == nil {
		c.r.must(c.Start())
	}
	_ = c.Wait()
	printed := c.stdout.String() + c.stderr.String()
	if c.r.Logf("crossfill %s\n%s", c.Args[1:len(c.Args)-2], printed); c.ProcessState.ExitCode() != code {
		c.r.Fatalf("got %v, want the exit code %d", c.ProcessState, code)
	}
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			c.r.Errorf("it did not print %q", text)
		}
	}
	return c
}

func (c *command) kill() {
	c.r.Helper()
	c.r.must(c.Process.Kill())
	c.exits(-1)
}

func (c *command) decode(into any) {
	c.r.Helper()
	c.r.must(json.Unmarshal([]byte(c.stdout.String()), into))
}

// script makes a command for hosts, which gets the name as $1.
func (r *rig) script(name, body string) string {
	path := filepath.Join(r.dir, name)
	r.must(os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh -e\nlab=%s/e2e/lab\n%s\n", cloud.Repository(), body), 0o700))
	return path
}

func (r *rig) lines(name string) []string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name))
	return slices.Sorted(slices.Values(strings.Fields(string(text))))
}

// roughly runs a command that is killed in its first move, and runs it again. In the second run a migration fails,
// servers are booted, and the doomed server is deleted. It returns the second run, which has not ended.
func (r *rig) roughly(doomed cloud.Server, args ...string) *command {
	r.Helper()
	awaitMove := func() { r.Eventually("a move to begin", func() bool { return len(r.migrating()) > 0 }) }
	r.set(hold)
	first := r.start(append(args, "--parallel", "1")...)
	awaitMove()
	r.command(args...).exits(1, "another crossfill is changing this cloud")
	first.kill()
	left := r.migrating()
	r.unset(hold)
	r.Await(left...)

	r.set(hold)
	r.set(failOne)
	second := r.start(args...)
	awaitMove()
	closed := r.disabled()
	var booted []string
	for range 3 {
		booted = append(booted, r.Create(cloud.Boot{Flavor: sliver})...)
	}
	for _, s := range r.Await(booted...) {
		if _, refilled := closed[s.Host]; refilled || s.Status != "ACTIVE" {
			r.Errorf("got %+v while %v were disabled", s, closed)
		}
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
	want(r, "no migration failed", r.isSet(failOne), false)
}
