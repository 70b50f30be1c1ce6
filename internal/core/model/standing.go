package model

import (
	"cmp"
	"maps"
	"slices"
)

// Standing is how one host fares for a request's first server. It names hosts, so it is for operators alone.
type Standing struct {
	Ranked
	Verdict Verdict `json:"verdict"`
	// Servers counts those of the request that the host got.
	Servers int `json:"servers,omitempty"`
	// Against has the objections to a host that is out, the gravest first.
	Against []Objection `json:"against,omitempty"`
	// Rank counts from 1, among so many Passing hosts. Either is 0 if it is not known.
	Rank    int `json:"rank,omitempty"`
	Passing int `json:"passing,omitempty"`
	// Winner is nil unless the host is Behind. LostOn says what put the winner ahead of it.
	Winner *Ranked `json:"winner,omitempty"`
	LostOn string  `json:"lost_on,omitempty"`
}

// Verdict sums up a Standing.
type Verdict string

// The verdicts.
const (
	First  Verdict = "first"
	Behind Verdict = "behind"
	Out    Verdict = "out"
	// NotRecorded is for a past decision that kept no rank or objection for the host.
	NotRecorded Verdict = "not_recorded"
)

// StepsOf names, in their order, the steps at which any of the hosts has a mark.
func StepsOf(hosts ...Ranked) []string {
	return slices.DeleteFunc(slices.Clone(stepNames[:]), func(step string) bool {
		return !slices.ContainsFunc(hosts, func(h Ranked) bool { return h.Steps[step] != 0 })
	})
}

// LeadOver names what puts a host ahead of another that is no better.
func (r Ranked) LeadOver(other Ranked) string {
	for _, step := range StepsOf(r, other) {
		switch {
		case r.Steps[step] == other.Steps[step]:
		case step == StepSiteRule.String():
			return "the step " + step + ", from " + r.heavierBy(other)
		default:
			return "the step " + step
		}
	}
	return r.heavierBy(other)
}

func (r Ranked) heavierBy(other Ranked) string {
	names := slices.Sorted(maps.Keys(r.Shares))
	if r.Weight == other.Weight || len(names) == 0 {
		return "a tie"
	}
	lead := func(weigher string) float64 { return r.Shares[weigher] - other.Shares[weigher] }
	return "the " + slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(lead(a), lead(b)) }) + " weigher"
}
