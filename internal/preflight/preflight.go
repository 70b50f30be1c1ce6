// Package preflight says, before the swap, whether crossfill can serve a cloud
// and what it would do differently. It changes nothing.
package preflight

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/fleet"
	"nova-crossfill/internal/model"
	"nova-crossfill/internal/nova/conf"
	"nova-crossfill/internal/nova/db"
	"nova-crossfill/internal/placement"
	"nova-crossfill/internal/settings"
)

// Result grades a finding.
type Result string

// The results. A Note is a difference from stock that needs no action.
const (
	Success Result = "success"
	Note    Result = "note"
	Warning Result = "warning"
	Failure Result = "failure"
)

// Finding is one line of the report.
type Finding struct {
	Check   string `json:"check"`
	Result  Result `json:"result"`
	Details string `json:"details"`
}

// Report is the findings, in the order in which they were made.
type Report []Finding

// ExitCode is that of `nova-status upgrade check`.
func (r Report) ExitCode() int {
	code := 0
	for _, f := range r {
		code = max(code, map[Result]int{Warning: 1, Failure: 2}[f.Result])
	}
	return code
}

func (r *Report) add(check string, result Result, format string, args ...any) {
	*r = append(*r, Finding{check, result, fmt.Sprintf(format, args...)})
}

// fail adds a failure for each line of the error, and reports whether there was one.
func (r *Report) fail(check string, err error) bool {
	if err == nil {
		return false
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		r.add(check, Failure, "%s", line)
	}
	return true
}

// patience is how long a service may take to answer.
const patience = 10 * time.Second

// Run reads the config and, unless offline, tries each service that it names.
func Run(ctx context.Context, load func() (*conf.Config, error), offline bool) Report {
	var r Report
	c, err := load()
	if r.fail("config", err) {
		return r
	}
	all, err := settings.Read(c)
	if r.fail("config", err) {
		return r
	}
	r.add("config", Success, "read %s", strings.Join(c.Files(), ", "))

	release, hosts := all.Service.Release, []*model.Host(nil)
	if !offline {
		r.checkBroker(ctx, "broker", all.Broker)
		if n := all.Service.Notifications; n != nil {
			r.checkBroker(ctx, "notification broker", n.Broker)
		}
		release, hosts = r.checkCloud(ctx, all)
	}
	if release == 0 {
		release = model.Newest
	}
	r.listDifferences(c, release)
	r.checkPacking(c, release, hosts)
	return r
}

func quietLog() *logrus.Logger {
	log := logrus.New()
	log.SetOutput(io.Discard)
	return log
}

func (r *Report) checkBroker(ctx context.Context, check string, config amqp.Config) {
	bus, err := amqp.Open(config, quietLog())
	if r.fail(check, err) {
		return
	}
	defer bus.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if !r.fail(check, bus.Check(ctx)) {
		r.add(check, Success, "signed in to %d of %[1]d brokers", len(config.Brokers))
	}
}

// checkCloud returns the release, or 0, and the hosts that it could read.
func (r *Report) checkCloud(ctx context.Context, all *settings.All) (model.Release, []*model.Host) {
	client := placement.New(all.Placement)
	providers, placementErr := client.Generations(ctx)
	if !r.fail("Placement", placementErr) {
		r.add("Placement", Success, "%d resource providers, at microversion %s", len(providers), placement.Microversion)
	}
	database, err := db.Open(all.Databases)
	if r.fail("databases", err) {
		return all.Service.Release, nil
	}
	defer database.Close()
	release := r.checkRelease(ctx, database, all.Service.Release)
	if !r.checkCells(ctx, database) || release == 0 || placementErr != nil {
		return release, nil
	}
	rules, err := all.Service.Rules(release)
	if r.fail("config", err) {
		return release, nil
	}
	hosts := fleet.New(database, client, rules.Fleet, quietLog())
	r.fail("hosts", hosts.Load(ctx))
	for _, h := range hosts.Hosts() {
		if _, known := providers[h.UUID]; h.Aside != "" {
			r.add("hosts", Warning, "compute node %s would be %s", h.UUID, h.Aside)
		} else if !known {
			r.add("hosts", Warning, "%s has no resource provider in Placement, so it can take no server", h.Name)
		}
	}
	return release, hosts.Hosts()
}

func (r *Report) checkRelease(ctx context.Context, database *db.DB, chosen model.Release) model.Release {
	version, err := database.ServiceVersion(ctx)
	if r.fail("main database", err) {
		return chosen
	}
	found, known := model.ReleaseOf(version)
	switch {
	case chosen != 0:
		r.add("release", Success, "%s, by [crossfill] nova_release; the service version is %d", chosen, version)
		return chosen
	case version == 0:
		found = model.Newest
		r.add("release", Warning, "no nova service has registered in the main database; crossfill would schedule as %s does", found)
	case !known && found == model.Newest:
		r.add("release", Warning, "service version %d is newer than any that crossfill knows; it would schedule as %s does", version, found)
	case !known:
		r.add("release", Warning, "service version %d is older than Zed's, the oldest that crossfill supports", version)
	default:
		r.add("release", Success, "%s (service version %d)", found, version)
	}
	return found
}

// checkCells reports whether the API database answered.
func (r *Report) checkCells(ctx context.Context, database *db.DB) bool {
	cells, err := database.Cells(ctx)
	if r.fail("API database", err) {
		return false
	}
	r.add("API database", Success, "%d cells besides cell0", len(cells))
	for _, cell := range cells {
		if r.fail("cell "+cell.Name, cell.Err) {
			continue
		}
		if nodes, err := cell.Pulses(ctx, nil); !r.fail("cell "+cell.Name, err) {
			r.add("cell "+cell.Name, Success, "%d compute nodes", len(nodes))
		}
	}
	return true
}
