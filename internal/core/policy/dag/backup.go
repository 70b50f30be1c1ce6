package dag

import (
	"slices"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy/timeline"
)

// hostSet holds the names of hosts.
type hostSet map[string]bool

func (s hostSet) add(names []string) {
	for _, name := range names {
		s[name] = true
	}
}

// without returns the ranked hosts that are outside the set, in their order.
func (s hostSet) without(ranked []model.Weighed) []model.Weighed {
	return slices.DeleteFunc(slices.Clone(ranked), func(w model.Weighed) bool { return s[w.Host.Name] })
}

// partnerHosts returns the hosts of the request's primary and of its live
// backups. Two boots can overtake each other, so a backup may be placed first.
func partnerHosts(req *model.Request, primary string) hostSet {
	hosts := hostSet{}
	if req.Group == nil {
		return hosts
	}
	for _, m := range req.Group.Members {
		// A deleted primary may have failed with its host, so a new backup still keeps off it.
		if m.UUID == primary && (!m.Deleted || !req.Move) {
			hosts.add(m.Hosts)
		}
		if of, _ := readPrimary(m.Hints); of != "" && !m.Deleted && slices.Contains(req.Instances, of) {
			hosts.add(m.Hosts)
		}
	}
	return hosts
}

// forceSet returns the hosts whose failure would make a backup of the primary
// run: its own, and those of the unfinished tasks that it waits for, directly
// or not. The task's other copies are in it too, having failed or being spare.
func forceSet(ledger *timeline.Ledger, group *model.Group, primary string) hostSet {
	hosts := hostSet{}
	first := ledger.Entry(primary)
	if first == nil {
		return hosts
	}
	seen := map[*timeline.Entry]bool{first: true}
	for pending := []*timeline.Entry{first}; len(pending) > 0; pending = pending[1:] {
		hosts.add(pending[0].Hosts)
		inputs, _ := readInputs(pending[0].Hints)
		for _, in := range inputs {
			if before := ledger.Entry(in.server); before != nil && before.End > 0 && !seen[before] {
				seen[before] = true
				pending = append(pending, before)
			}
		}
	}
	original, _ := readPrimary(first.Hints)
	for _, m := range group.Members {
		if of, _ := readPrimary(m.Hints); of == primary || m.UUID == original {
			hosts.add(m.Hosts)
		}
	}
	return hosts
}
