package settings

import (
	"nova-crossfill/internal/core/policy/dag"
	"nova-crossfill/internal/core/policy/timeline"
	"nova-crossfill/internal/openstack/nova/conf"
)

// DAG reads the options of the dag policy.
func DAG(c *conf.Config) dag.Options {
	s := c.Section("crossfill")
	return dag.Options{
		Network:             siteNetwork(c),
		WithinSite:          timeline.Link{MBPerSecond: floatAtLeast(s, "host_megabytes_per_second", 125, slowestLink)},
		Slack:               floatAtLeast(s, "dag_slack", 0.25, 0),
		FailuresPerHour:     floatAtLeast(s, "dag_failures_per_hour", 1e-5, 0),
		LinkFailuresPerHour: floatAtLeast(s, "dag_link_failures_per_hour", 1e-6, 0),
	}
}
