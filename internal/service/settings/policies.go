package settings

import (
	"maps"
	"slices"
	"strings"

	"nova-crossfill/internal/core/policy"
	"nova-crossfill/internal/core/policy/dag"
	"nova-crossfill/internal/core/policy/grid"
	"nova-crossfill/internal/core/policy/pack"
	"nova-crossfill/internal/openstack/nova/conf"
)

// Policies returns the batch policies that the operator lets tenants name.
func Policies(c *conf.Config) map[string]policy.Policy {
	all := map[string]policy.Policy{
		"dag":  dag.New(DAG(c)),
		"grid": grid.New(Grid(c)),
		"pack": pack.New(packing(c)),
	}
	names := slices.Sorted(maps.Keys(all))
	s := c.Section("crossfill")
	allowed := map[string]policy.Policy{}
	for _, name := range s.List("batch_policies", names) {
		name = strings.ToLower(name)
		if allowed[name] = all[name]; all[name] == nil {
			s.Reject("batch_policies", "there is no policy %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	return allowed
}
