package placement

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"nova-crossfill/internal/core/model"
)

type amounts struct {
	Resources map[string]int64 `json:"resources"`
}

// allocations is the wire's form of what is taken from each provider.
type allocations map[string]amounts

func (a allocations) vectors() map[string]model.Resources {
	vectors := make(map[string]model.Resources, len(a))
	for provider, taken := range a {
		vectors[provider] = model.ResourcesNamed(taken.Resources)
	}
	return vectors
}

type summary struct {
	Resources map[string]struct{ Capacity, Used int64 }
	Traits    []string
	Root      string `json:"root_provider_uuid"`
}

func (s summary) provider() model.Provider {
	p := model.Provider{Traits: model.TraitsOf(s.Traits...), Root: s.Root}
	for name, r := range s.Resources {
		class := model.ClassNamed(name)
		p.Capacity, p.Used = p.Capacity.With(class, r.Capacity), p.Used.With(class, r.Used)
	}
	return p
}

// Candidates asks for the ways to serve a query. A limit of 0 means all of them.
func (c *Client) Candidates(ctx context.Context, q model.Query, limit int) (*model.Offers, error) {
	var candidates []model.Candidate
	providers, err := c.candidates(ctx, q, limit, func() { candidates = nil }, func(d *json.Decoder) error {
		var request struct {
			Allocations allocations
			Mappings    map[string][]string
		}
		err := d.Decode(&request)
		candidates = append(candidates, model.Candidate{Allocations: request.Allocations.vectors(), Mappings: request.Mappings})
		return err
	})
	if err != nil {
		return nil, err
	}
	offers := &model.Offers{Candidates: map[string][]model.Candidate{}, Providers: providers, Partial: limit > 0 && len(candidates) >= limit}
	for _, cand := range candidates {
		// A sharing provider is a root of its own. No host has its UUID, so that entry is never read.
		roots := map[string]bool{}
		for uuid := range cand.Allocations {
			roots[providers[uuid].Root] = true
		}
		for root := range roots {
			offers.Candidates[root] = append(offers.Candidates[root], cand)
		}
	}
	return offers, nil
}

// WithRoom returns the stock and traits of every provider tree that has any
// memory free. It is the only call that reads a whole fleet.
func (c *Client) WithRoom(ctx context.Context) (map[string]model.Provider, error) {
	q := model.Query{Groups: []model.ResourceGroup{{Resources: model.Resources{model.MemoryMB: 1}}}}
	return c.candidates(ctx, q, 0, func() {}, func(d *json.Decoder) error { return d.Decode(&struct{}{}) })
}

// candidates reads the answer entry by entry: for a large fleet it is tens of
// megabytes, nearly all of it the same traits. restart is called before each try.
func (c *Client) candidates(ctx context.Context, q model.Query, limit int, restart func(), readCandidate func(*json.Decoder) error) (map[string]model.Provider, error) {
	var providers map[string]model.Provider
	read := func(d *json.Decoder) error {
		restart()
		providers = map[string]model.Provider{}
		return eachMember(d, func(key string) error {
			switch key {
			case "allocation_requests":
				return each(d, func() error { return readCandidate(d) })
			case "provider_summaries":
				return eachMember(d, func(uuid string) error {
					var s summary
					err := d.Decode(&s)
					providers[uuid] = s.provider()
					return err
				})
			}
			return d.Decode(&json.RawMessage{})
		})
	}
	err := c.do(ctx, call{method: http.MethodGet, path: "allocation_candidates?" + Encode(q, limit).Encode(), extraTime: time.Minute, read: read})
	return providers, err
}

// each calls visit for every item of the array or object that comes next.
func each(d *json.Decoder, visit func() error) error {
	if _, err := d.Token(); err != nil {
		return err
	}
	for d.More() {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

func eachMember(d *json.Decoder, visit func(key string) error) error {
	return each(d, func() error {
		token, err := d.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		return visit(key)
	})
}
