package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/operator/plans"
)

// CheckHosts fails on a name that is not a host's.
func CheckHosts(hosts []*model.Host, names []string) error {
	for _, name := range names {
		if slices.ContainsFunc(hosts, func(h *model.Host) bool { return h.Name == name }) {
			continue
		}
		if strings.Contains(name, ",") {
			return fmt.Errorf("there is no host %q; put spaces between the names, not commas", name)
		}
		var known []string
		for _, h := range hosts {
			if strings.EqualFold(h.Node, name) || sameHost(h.Name, name) {
				return fmt.Errorf("there is no host %q; did you mean %q?", name, h.Name)
			}
			known = append(known, h.Name)
		}
		return fmt.Errorf("there is no host %q; the hosts are: %s", name, cmp.Or(plans.Few(known), "none"))
	}
	return nil
}

// sameHost ignores letter case, and a domain that only one of the names has.
func sameHost(a, b string) bool {
	a, b = strings.ToLower(a)+".", strings.ToLower(b)+"."
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
