package decide

import (
	"nova-crossfill/filter"
	"nova-crossfill/internal/core/model"
)

const unknownStock model.Reason = "full, or unknown to Placement"

// flat answers a query from each host's own provider, with no word from Placement.
type flat struct {
	group      model.ResourceGroup
	traits     func(model.Traits) model.Reason
	aggregates func(*model.Membership) model.Reason
	short      func(model.Class) model.Reason
	// The last host's traits are mostly the next one's, which saves a call.
	lastTraits model.Traits
	lastReason model.Reason
}

func newFlat(q *model.Query) *flat {
	f := &flat{group: q.Unsuffixed(), short: model.Memo(shortOf), traits: model.Memo(q.RejectsTraits)}
	f.lastReason = f.traits(f.lastTraits)
	if f.group.NamesAggregates() {
		// Placement's aggregates are a copy of nova's.
		f.aggregates = model.Memo(func(m *model.Membership) model.Reason { return f.group.RejectsAggregates(m.Has) })
	}
	return f
}

func shortOf(c model.Class) model.Reason { return model.Reason("short of " + c.String()) }

// elsewhere says why the host is not where the query looks.
func (f *flat) elsewhere(h *model.Host) model.Reason {
	switch {
	case f.group.InTree != "" && f.group.InTree != h.UUID:
		return notRequested
	case f.aggregates != nil:
		return f.aggregates(h.Aggregates)
	}
	return ""
}

func (f *flat) failure(h *model.Host) model.Reason {
	// Most queries look everywhere, and save the call.
	if f.group.InTree != "" || f.aggregates != nil {
		if reason := f.elsewhere(h); reason != "" {
			return reason
		}
	}
	if class, lacks := h.Lacks(f.group.Resources); lacks {
		if h.Traits == (model.Traits{}) && h.Capacity.IsZero() {
			return unknownStock
		}
		return f.short(class)
	}
	if h.Traits != f.lastTraits {
		f.lastTraits, f.lastReason = h.Traits, f.traits(h.Traits)
	}
	return f.lastReason
}

func (f *flat) admit(h *model.Host, checks []filter.Check) (*model.Host, model.Reason) {
	if reason := f.failure(h); reason != "" {
		return h, reason
	}
	return h, firstFailure(checks, h, nil)
}

func (f *flat) offered(*model.Host) bool { return true }

func (f *flat) candidate(h *model.Host, _ []filter.Check) *model.Candidate {
	return &model.Candidate{
		Allocations: map[string]model.Resources{h.UUID: f.group.Resources},
		Mappings:    map[string][]string{"": {h.UUID}},
	}
}

func (f *flat) take(*model.Candidate) {}
