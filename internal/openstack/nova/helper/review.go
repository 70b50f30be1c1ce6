package helper

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/site"
	"nova-crossfill/internal/openstack/nova/object"
)

// hostsPerCall keeps the first call on a large fleet well within the timeout.
const hostsPerCall = 500

// review is the helper's part in one request.
type review struct {
	*Helper
	request *model.Request
	// shares has each weigher's part in the weight of a host that passed the last call.
	shares map[*model.Host][]float64
	// narrowed has what the filters have made of each host, by its UUID. A filter that runs once has a say in all of a batch.
	narrowed map[string]narrowing
}

type narrowing struct {
	dropped []string
	numa    *numaLimits
}

type call struct {
	changes
	Request    *request  `json:"request,omitempty"`
	Turn       *turn     `json:"turn,omitempty"`
	Cases      []hearing `json:"cases"`
	Unfiltered bool      `json:"unfiltered,omitempty"`
	Waived     []string  `json:"waived,omitempty"`
}

// hearing is a site.Case on the wire.
type hearing struct {
	UUID       string            `json:"uuid"`
	Candidates []json.RawMessage `json:"candidates"`
	NUMA       *numaLimits       `json:"numa,omitempty"`
	// Picks are the request's earlier servers on the host, if they take NUMA cells or PCI devices.
	Picks []pick `json:"picks,omitempty"`
}

type pick struct {
	Mappings map[string][]string `json:"mappings"`
	NUMA     *numaLimits         `json:"numa,omitempty"`
}

type numaLimits struct {
	CPU      float64 `json:"cpu"`
	RAM      float64 `json:"ram"`
	Networks bool    `json:"networks"`
}

func numaOf(l model.Limits) *numaLimits {
	if l.NUMA == nil {
		return nil
	}
	return &numaLimits{l.NUMA.CPUAllocationRatio, l.NUMA.RAMAllocationRatio, l.NUMA.Networks != nil}
}

type answer struct {
	Verdicts []verdict `json:"verdicts"`
	// Shares has a row for each weigher, and a column for each host that passed.
	Shares [][]float64 `json:"shares"`
}

type verdict struct {
	By         string      `json:"by"`
	Candidates []int       `json:"candidates"`
	NUMA       *numaLimits `json:"numa"`
}

// Review is a site.Rules. The request needs its Origin, and each host its Facts.Row.
func (h *Helper) Review(req *model.Request, _ time.Time) site.Review {
	r := &review{Helper: h, request: req}
	// nova scales a weigher's values over all the hosts that pass.
	prepared := site.Review{Hear: r.hear, AllAtOnce: h.seesAll || len(h.Weighers) > 0, WantsCandidates: true}
	for i, path := range h.Weighers {
		prepared.Weighers = append(prepared.Weighers, site.Weigher{
			Name: path, Value: func(_ *site.Turn, host *model.Host) (float64, error) { return r.shares[host][i], nil },
		})
	}
	return prepared
}

func (r *review) hear(t *site.Turn, cases []site.Case) error {
	p, err := r.take(r.request.ProjectID)
	if err != nil {
		return err
	}
	defer r.giveBack(p, r.request.ProjectID)

	if t.Index == 0 {
		r.narrowed = map[string]narrowing{}
	}
	c, picks := call{Unfiltered: t.Unfiltered, Waived: t.Waived, Cases: []hearing{}}, r.picksByHost(t)
	noted := map[*model.Membership]bool{}
	for i := range cases {
		if m := cases[i].Host.Aggregates; !noted[m] {
			noted[m] = true
			p.noteAggregates(&c.changes, m)
		}
		if p.note(&c.changes, cases[i].Host); len(c.Hosts) == hostsPerCall {
			if err := p.ask(c.changes, &struct{}{}, r.options.Timeout); err != nil {
				return err
			}
			c.changes = changes{}
		}
		c.Cases = append(c.Cases, r.describe(&cases[i], picks))
	}
	if p.review != r {
		c.Request, p.review, p.turn = requestOf(r.request), r, nil
	}
	if p.turn != t {
		c.Turn, p.turn = turnOf(r.request, t), t
	}
	var a answer
	if err := p.ask(c, &a, r.options.Timeout); err != nil {
		return err
	}
	r.shares = map[*model.Host][]float64{}
	passed := 0
	for i, v := range a.Verdicts {
		if r.apply(&cases[i], c.Cases[i], v); v.By == "" {
			for _, row := range a.Shares {
				r.shares[cases[i].Host] = append(r.shares[cases[i].Host], row[passed])
			}
			passed++
		}
	}
	return nil
}

func (r *review) picksByHost(t *site.Turn) map[string][]pick {
	if len(r.request.NUMA)+len(r.request.PCI) == 0 {
		return nil
	}
	picks := map[string][]pick{}
	for _, earlier := range t.Earlier {
		picks[earlier.Host.UUID] = append(picks[earlier.Host.UUID], pick{earlier.Candidate.Mappings, numaOf(earlier.Limits)})
	}
	return picks
}

// describe also takes from the case the candidates that were dropped in an earlier turn.
func (r *review) describe(c *site.Case, picks map[string][]pick) hearing {
	before := r.narrowed[c.Host.UUID]
	h := hearing{UUID: c.Host.UUID, NUMA: cmp.Or(before.numa, numaOf(c.Limits)), Picks: picks[c.Host.UUID]}
	offered := len(c.Candidates)
	c.Candidates = slices.DeleteFunc(c.Candidates, func(candidate *model.Candidate) bool {
		text := object.AllocationRequest(candidate)
		dropped := slices.Contains(before.dropped, text)
		if !dropped {
			h.Candidates = append(h.Candidates, json.RawMessage(text))
		}
		return dropped
	})
	if offered > 0 && len(c.Candidates) == 0 {
		c.Reason = model.NoCandidateLeft
	}
	return h
}

func (r *review) apply(c *site.Case, asked hearing, v verdict) {
	if v.By != "" {
		c.Reason, c.By = model.RejectedBy(v.By, ""), v.By
		return
	}
	n, offered := r.narrowed[c.Host.UUID], c.Candidates
	n.numa, c.Candidates = v.NUMA, nil
	for _, i := range v.Candidates {
		c.Candidates = append(c.Candidates, offered[i])
	}
	for _, text := range asked.Candidates {
		if !slices.ContainsFunc(v.Candidates, func(kept int) bool { return bytes.Equal(asked.Candidates[kept], text) }) {
			n.dropped = append(n.dropped, string(text))
		}
	}
	if v.NUMA != nil {
		if c.Limits.NUMA = (&model.NUMALimits{CPUAllocationRatio: v.NUMA.CPU, RAMAllocationRatio: v.NUMA.RAM}); v.NUMA.Networks {
			c.Limits.NUMA.Networks = r.request.Networks
		}
	}
	if n.numa != nil || n.dropped != nil {
		r.narrowed[c.Host.UUID] = n
	}
}
