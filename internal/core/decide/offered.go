package decide

import (
	"nova-crossfill/filter"
	"nova-crossfill/internal/core/model"
)

const notOffered model.Reason = "not offered by Placement"

// offered answers a query from Placement's own candidates, which can span
// nested and sharing providers.
type offered struct {
	*model.Offers
	flat  *flat
	query *model.Query
	// wanted sums the amounts of all the query's groups.
	wanted model.Resources
	// simple is set if flat can explain every absence from the offers.
	simple bool
	// rootTraits goes by the traits that no child provider can supply.
	rootTraits func(model.Traits) model.Reason
	// taken is what the request's earlier servers use, by provider.
	taken map[string]model.Resources
}

func newOffered(req *model.Request, offers *model.Offers) *offered {
	root := model.Query{RootRequired: req.Query.RootRequired, RootForbidden: req.Query.RootForbidden}
	var wanted model.Resources
	for _, g := range req.Query.Groups {
		wanted = wanted.Plus(g.Resources)
	}
	return &offered{
		Offers: offers, flat: newFlat(&req.Query), query: &req.Query, wanted: wanted, simple: req.Flat(),
		rootTraits: model.Memo(root.RejectsTraits), taken: map[string]model.Resources{},
	}
}

func (o *offered) admit(h *model.Host, checks []filter.Check) (*model.Host, model.Reason) {
	candidates, listed := o.Candidates[h.UUID]
	if len(candidates) > 0 {
		cand, reason := o.firstUsable(h, checks)
		if cand == nil {
			return h, reason
		}
		return o.withChildren(h, cand), ""
	}
	for class, amount := range o.flat.group.Resources.All() {
		// A class that the host itself lacks may come from another provider.
		if h.Capacity.Of(class) > 0 && h.Used.Of(class)+amount > h.Capacity.Of(class) {
			return h, o.flat.short(class)
		}
	}
	if o.Partial && !listed {
		return h, firstFailure(checks, h, nil)
	}
	return h, o.absence(h, checks)
}

// firstUsable returns the first candidate that still fits and passes, or else why the first does not.
func (o *offered) firstUsable(h *model.Host, checks []filter.Check) (*model.Candidate, model.Reason) {
	var first model.Reason
	candidates := o.Candidates[h.UUID]
	for i := range candidates {
		reason := o.shortage(h, &candidates[i])
		if reason == "" {
			reason = firstFailure(checks, h, &candidates[i])
		}
		if reason == "" {
			return &candidates[i], ""
		}
		if first == "" {
			first = reason
		}
	}
	return nil, first
}

func (o *offered) shortage(h *model.Host, c *model.Candidate) model.Reason {
	for uuid, amounts := range c.Allocations {
		stock := h.Stock
		if uuid != h.UUID {
			stock = o.stock(uuid)
		}
		// Placement has checked the unit limits, and may know newer ones.
		stock.MaxUnit = nil
		if class, lacks := stock.Lacks(amounts); lacks {
			return o.flat.short(class)
		}
	}
	return ""
}

func (o *offered) stock(provider string) model.Stock {
	stock := o.Providers[provider].Stock
	if taken, ok := o.taken[provider]; ok {
		stock.Used = stock.Used.Plus(taken)
	}
	return stock
}

// withChildren lets the weigher see the classes that the candidate takes from
// the host's child providers. A sharing provider is no part of any host.
func (o *offered) withChildren(h *model.Host, c *model.Candidate) *model.Host {
	var capacity, used model.Resources
	for uuid, amounts := range c.Allocations {
		if uuid == h.UUID || o.Providers[uuid].Root != h.UUID {
			continue
		}
		stock := o.stock(uuid)
		for class := range amounts.All() {
			capacity = capacity.With(class, capacity.Of(class)+stock.Capacity.Of(class))
			used = used.With(class, used.Of(class)+stock.Used.Of(class))
		}
	}
	if capacity == nil {
		return h
	}
	view := *h
	for class, amount := range capacity.All() {
		view.Capacity = view.Capacity.With(class, amount)
		view.Used = view.Used.With(class, used.Of(class))
	}
	return &view
}

func (o *offered) offered(h *model.Host) bool { return len(o.Candidates[h.UUID]) > 0 }

func (o *offered) candidate(h *model.Host, checks []filter.Check) *model.Candidate {
	cand, _ := o.firstUsable(h, checks)
	return cand
}

func (o *offered) take(c *model.Candidate) {
	if c == nil {
		return
	}
	for uuid, amounts := range c.Allocations {
		o.taken[uuid] = o.taken[uuid].Plus(amounts)
	}
}
