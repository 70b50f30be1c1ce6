// Package settings turns nova.conf into the options of each other package.
// A wrong value is recorded in the Config, whose Err reports them all.
package settings

import (
	"cmp"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"nova-crossfill/filter"
	"nova-crossfill/internal/decide"
	"nova-crossfill/internal/fleet"
	"nova-crossfill/internal/keystone"
	"nova-crossfill/internal/model"
	"nova-crossfill/internal/nova/conf"
	"nova-crossfill/internal/nova/db"
	"nova-crossfill/internal/policy/pack"
	"nova-crossfill/internal/scheduler"
	"nova-crossfill/weigher"
)

// Service reads the service's own options.
func Service(c *conf.Config) scheduler.Options {
	general, own := c.Section("DEFAULT"), c.Section("scheduler")
	hostname, _ := os.Hostname()
	o := scheduler.Options{
		Host:             general.String("host", hostname),
		DefaultZone:      general.String("default_availability_zone", "nova"),
		Workers:          general.Int("executor_thread_pool_size", 64, 1),
		AnswerPing:       general.Bool("rpc_ping_enabled", false),
		ReportInterval:   general.Seconds("report_interval", 10*time.Second),
		ServiceDownTime:  Filters(c, model.Newest).ServiceDownTime,
		Alternates:       own.Int("max_attempts", 3, 1) - 1,
		MaxCandidates:    own.Int("max_placement_results", 1000, 1),
		DiscoverInterval: time.Duration(own.Int("discover_hosts_in_cells_interval", -1, -1)) * time.Second,
		MetricsAddress:   metricsAddress(c),
		Notifications:    notifications(c),
		Release:          release(c),
		Rules:            func(release model.Release) (*scheduler.Rules, error) { return Rules(c, release) },
	}
	if o.DiscoverInterval == 0 {
		// To oslo.service, 0 means its default interval.
		o.DiscoverInterval = time.Minute
	}
	if driver := general.String("servicegroup_driver", "db"); driver != "db" {
		general.Reject("servicegroup_driver", "crossfill reads heartbeats from the database alone, so %q would show every host as down; set it to db on all nova services", driver)
	}
	return o
}

// metricsAddress takes a bare port, or an address with no host, for loopback.
func metricsAddress(c *conf.Config) string {
	s := c.Section("crossfill")
	text := s.String("metrics_address", "")
	if text == "" {
		return ""
	}
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		s.Reject("metrics_address", "must be PORT or HOST:PORT, as in 127.0.0.1:9774")
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
}

// release reads [crossfill] nova_release, which is a name or a major version. It is 0 for auto.
func release(c *conf.Config) model.Release {
	s := c.Section("crossfill")
	text := s.String("nova_release", "auto")
	for r := model.Zed; r <= model.Newest; r++ {
		if strings.EqualFold(text, r.String()) || text == strconv.Itoa(int(r)) {
			return r
		}
	}
	if !strings.EqualFold(text, "auto") {
		s.Reject("nova_release", "%q is not auto, or a release from %s (%d) to %s (%d)", text, model.Zed, model.Zed, model.Newest, model.Newest)
	}
	return 0
}

// Rules reads how hosts are chosen under one release.
func Rules(c *conf.Config, release model.Release) (*scheduler.Rules, error) {
	s := c.Section("filter_scheduler")
	weighing := Weighers(c, release)
	pipeline := &decide.Pipeline{
		Policies:    Policies(c),
		SubsetSize:  s.Int("host_subset_size", 1, 1),
		ShuffleTies: s.Bool("shuffle_best_same_weighed_hosts", false),
	}
	if weighing.CrossFill != nil {
		pipeline.MultiCreate = pack.MultiCreate(weighing.CrossFill)
	}
	var err error
	if pipeline.Filters, err = filter.New(Filters(c, release)); err != nil {
		s.Reject("enabled_filters", "%v", err)
	}
	if pipeline.Weighers, err = weigher.New(weighing); err != nil {
		s.Reject("weight_classes", "%v", err)
	}
	rules := &scheduler.Rules{
		Release:    release,
		Prefilters: prefilterChain(c, release),
		Pipeline:   pipeline,
		Fleet:      fleet.Options{Ratios: Ratios(c, release), BandwidthMbps: int64(c.Section("crossfill").Int("bandwidth_mbps", 0, 0))},
		CrossFill:  weighing.CrossFill,
		Neighbours: weighing.ImageProps != 0,
	}
	return rules, c.Err()
}

// Databases reads the URLs of the API database and the main one.
func Databases(c *conf.Config) db.Config {
	url := func(group string) string {
		s := c.Section(group)
		text := s.String("connection", "")
		if extra := s.String("connection_parameters", ""); extra != "" && strings.Contains(text, "?") {
			text += "&" + extra
		} else if extra != "" {
			text += "?" + extra
		}
		if text == "" {
			s.Reject("connection", "is not set; is this the nova.conf of a controller?")
		} else if err := db.CheckURL(text); err != nil {
			s.Reject("connection", "%v", err)
		}
		return text
	}
	c.Section("database").Alias("connection", "DEFAULT", "sql_connection")
	return db.Config{API: url("api_database"), Main: url("database")}
}

// Placement reads how to reach Placement.
func Placement(c *conf.Config) *keystone.Session {
	session := keystone.New(c, "placement", "placement")
	if !session.Configured() {
		c.Section("placement").Reject("auth_type", "is not set, so Placement cannot be reached")
	}
	return session
}
