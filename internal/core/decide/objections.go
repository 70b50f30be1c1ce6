package decide

import (
	"cmp"
	"slices"
	"strings"

	"nova-crossfill/internal/core/candidates"
	"nova-crossfill/internal/core/model"
)

// inquiry finds every objection to a host that has fallen out. A request that succeeds makes none.
type inquiry struct {
	*run
	scope scope
	// placement is nil if the candidates do not come from the model.
	placement *candidates.Objector
	// bySite has what the site's filters said when they were asked again.
	bySite map[*model.Host][]model.Objection
	found  []model.Objection
}

func (r *run) newInquiry() *inquiry {
	q := &inquiry{run: r, scope: newScope(r.Request, nil), bySite: map[*model.Host][]model.Objection{}}
	if finder, ok := r.Finder.(*candidates.Finder); ok {
		q.placement = finder.Objector()
	}
	return q
}

// against returns the objections, the gravest first, in a slice that the next call reuses. It asks no rule of the site.
func (q *inquiry) against(d *drop) []model.Objection {
	q.found = q.found[:0]
	h := d.host
	switch reason := q.scope.excludes(h); reason {
	case "":
	case h.Aside, model.InDisabledCell:
		q.add(model.OutOfService, reason, "crossfill")
	default:
		q.add(model.Excluded, reason, "the request")
	}
	if h.Aside != "" {
		return q.found
	}

	before := len(q.found)
	if q.placement != nil {
		q.found = q.placement.Append(q.found, h, q.Pools)
	}
	hasCandidate := len(q.found) == before
	for i := range q.allChecks {
		if reason := q.allChecks[i].Test(h, nil); reason != "" {
			q.add(cmp.Or(reason.Obstacle(), model.Unsuitable), reason, q.allChecks[i].Name)
		}
	}
	switch {
	case d.by != "":
		q.add(model.Unsuitable, d.reason, d.by)
	case hasCandidate:
		// It may be one that only a search, a candidate or a claim shows.
		q.add(cmp.Or(d.reason.Obstacle(), model.Full), d.reason, "crossfill")
	}
	if hasCandidate && q.takesKept(h) {
		q.add(model.Full, model.KeptForEvacuations, "crossfill")
	}
	q.found = gravestFirst(append(q.found, q.bySite[h]...))
	return q.found
}

func (q *inquiry) add(kind model.Obstacle, reason model.Reason, by string) {
	q.found = append(q.found, model.Objection{Reason: reason, Kind: kind, By: by})
}

// gravestFirst also leaves each reason once, as it was first given.
func gravestFirst(all []model.Objection) []model.Objection {
	kept := all[:0]
	for _, o := range all {
		if !slices.ContainsFunc(kept, func(k model.Objection) bool { return k.Reason == o.Reason }) {
			kept = append(kept, o)
		}
	}
	slices.SortStableFunc(kept, func(a, b model.Objection) int { return cmp.Compare(b.Kind.Gravity(), a.Kind.Gravity()) })
	return kept
}

// detailed returns a copy of the objections that names the aggregates.
func (r *run) detailed(h *model.Host, all []model.Objection) []model.Objection {
	all = slices.Clone(all)
	for i := range all {
		all[i].Detail = cmp.Or(all[i].Detail, r.aggregatesBehind(h, all[i].Reason))
	}
	return all
}

func (r *run) aggregatesBehind(h *model.Host, reason model.Reason) string {
	group := r.Request.Query.Unsuffixed()
	if group.RejectsAggregates(h.MemberOf) != reason {
		return ""
	}
	for _, anyOf := range group.MemberOf {
		if !slices.ContainsFunc(anyOf, h.MemberOf.Has) {
			return "needs aggregate " + r.aggregateNames(anyOf, " or ")
		}
	}
	inside := slices.DeleteFunc(slices.Clone(group.NotMemberOf), func(uuid string) bool { return !h.MemberOf.Has(uuid) })
	return "is in aggregate " + r.aggregateNames(inside, " and ")
}

// aggregateNames gives the UUID of an aggregate that has no host.
func (r *run) aggregateNames(uuids []string, separator string) string {
	names := slices.Clone(uuids)
	for _, h := range r.Hosts {
		for _, a := range h.Aggregates.All() {
			if i := slices.Index(uuids, a.UUID); i >= 0 {
				names[i] = a.Name
			}
		}
	}
	return strings.Join(names, separator)
}
