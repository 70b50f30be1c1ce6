package decide

import (
	"cmp"
	"slices"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/site"
)

// mostCandidates bounds those of one host that a site's filter is shown.
const mostCandidates = 32

// hearing is the site's own rules in one run.
type hearing struct {
	reviews []site.Review
	turn    *site.Turn
	// passed has the cases that the filters have let through in this turn.
	passed    map[*model.Host]*site.Case
	hostNamed func(string) *model.Host
	// failure is a weigher's, which the Scale has no way to return.
	failure error
}

// newHearing returns nil if the site has no rules.
func (p *Pipeline) newHearing(in Input) *hearing {
	if len(p.Site) == 0 {
		return nil
	}
	h := &hearing{hostNamed: in.HostNamed}
	for _, rules := range p.Site {
		if review := rules(in.Request, in.Now); review.Hear != nil || review.Weighers != nil {
			h.reviews = append(h.reviews, review)
		}
	}
	if h.reviews == nil {
		return nil
	} else if h.hostNamed != nil {
		return h
	}
	var byName map[string]*model.Host
	h.hostNamed = func(name string) *model.Host {
		if byName == nil {
			byName = make(map[string]*model.Host, len(in.Hosts))
			for _, host := range in.Hosts {
				byName[host.Name] = host
			}
		}
		return byName[name]
	}
	return h
}

func (h *hearing) weighers() (all []model.Weigher) {
	if h == nil {
		return nil
	}
	for _, review := range h.reviews {
		for _, w := range review.Weighers {
			all = append(all, model.Weigher{Name: w.Name, Value: func(host *model.Host) (value float64) {
				if h.failure == nil {
					value, h.failure = w.Value(h.turn, host)
				}
				return value
			}})
		}
	}
	return all
}

func (h *hearing) any(test func(site.Review) bool) bool {
	return h != nil && slices.ContainsFunc(h.reviews, test)
}

// beginTurn forgets what the filters said before the last pick.
func (r *run) beginTurn(index int) {
	r.site.turn = &site.Turn{
		Index: index, Server: r.Request.Instances[index], Earlier: r.picks, Unfiltered: skipsFilters(r.Request), HostNamed: r.site.hostNamed,
	}
	r.site.passed = map[*model.Host]*site.Case{}
}

// hear asks the site's filters about the hosts, and returns those that they reject.
func (r *run) hear(hosts []model.Weighed) (map[*model.Host]site.Case, error) {
	cases, rejected := make([]site.Case, len(hosts)), map[*model.Host]site.Case{}
	for i, entry := range hosts {
		cases[i].Host = entry.Host
	}
	for _, review := range r.site.reviews {
		if review.Hear == nil || len(cases) == 0 {
			continue
		}
		if review.WantsCandidates {
			for i := range cases {
				cases[i].Candidates, cases[i].Limits = r.candidatesOn(cases[i].Host), r.Filters.Limits(r.Request, cases[i].Host)
			}
		}
		if err := review.Hear(r.site.turn, cases); err != nil {
			return nil, err
		}
		cases = slices.DeleteFunc(cases, func(c site.Case) bool {
			if c.Reason != "" {
				rejected[c.Host] = c
			}
			return c.Reason != ""
		})
	}
	for i := range cases {
		r.site.passed[cases[i].Host] = &cases[i]
	}
	return rejected, nil
}

// sift returns the hosts without those that the site's filters reject. It reuses the slice.
func (r *run) sift(hosts []model.Weighed) ([]model.Weighed, error) {
	rejected, err := r.hear(hosts)
	return slices.DeleteFunc(hosts, func(w model.Weighed) bool { return rejected[w.Host].Reason != "" }), err
}

// rejects is admit with the site's filters too, for a lone server and one host.
func (r *run) rejects(h *model.Host) (model.Reason, error) {
	if reason := r.admit(h); reason != "" || r.site == nil {
		return reason, nil
	}
	r.beginTurn(0)
	rejected, err := r.hear([]model.Weighed{{Host: h}})
	// Listing the candidates has moved the Finder on.
	r.admit(h)
	return rejected[h].Reason, err
}

// narrowPool asks about some hosts of the pool, and drops those that are rejected.
func (r *run) narrowPool(asked []model.Weighed) error {
	rejected, err := r.hear(asked)
	if len(rejected) == 0 {
		return err
	}
	r.pool = slices.DeleteFunc(r.pool, func(w model.Weighed) bool {
		c, out := rejected[w.Host]
		if out {
			r.rejectBy(w.Host, c.Reason, c.By)
		}
		return out
	})
	return nil
}

// candidatesOn lists those that crossfill's own filters let through.
func (r *run) candidatesOn(h *model.Host) (all []*model.Candidate) {
	if r.Request.Rebuild {
		return nil
	}
	r.Finder.Find(h, r.Pools, func(c *model.Candidate) model.Reason {
		if len(r.Request.PCI) == 0 || firstFailure(r.checks, h, c) == "" {
			all = append(all, r.Finder.Found())
		}
		if len(all) < mostCandidates {
			return "not the last"
		}
		return ""
	})
	return all
}

// amend gives a choice the candidate and the limits that the site's filters left.
func (h *hearing) amend(choice *model.Choice) {
	if c := h.passed[choice.Host]; c != nil && len(c.Candidates) > 0 {
		choice.Candidate, choice.Limits.NUMA = c.Candidates[0], cmp.Or(c.Limits.NUMA, choice.Limits.NUMA)
	}
}
