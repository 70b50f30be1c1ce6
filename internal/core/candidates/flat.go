package candidates

import (
	"slices"

	"nova-crossfill/internal/core/model"
)

// flat answers the usual request, for vCPUs, RAM and disk from a lone root provider, with no search.
type flat struct {
	group      model.ResourceGroup
	traits     func(model.Set) model.Reason
	aggregates func(model.Set) model.Reason
	short      func(model.Class) model.Reason
	// The last host's traits are mostly the next one's, which saves a call.
	lastTraits model.Set
	lastReason model.Reason
}

func newFlat(req *model.Request) *flat {
	q, group := &req.Query, req.Query.Unsuffixed()
	if req.Fallback != nil || len(q.Groups) != 1 || group.Resources.IsZero() {
		return nil
	}
	required, forbidden := slices.Concat(q.RootRequired, group.Required), slices.Concat(q.RootForbidden, group.Forbidden)
	f := &flat{group: group, short: model.Memo(model.ShortOf)}
	f.traits = model.Memo(func(traits model.Set) model.Reason { return model.RejectsTraits(traits, required, forbidden) })
	f.lastReason = f.traits(f.lastTraits)
	if group.NamesAggregates() {
		f.aggregates = model.Memo(f.group.RejectsAggregates)
	}
	for class := range group.Resources.All() {
		if class > model.DiskGB {
			return nil
		}
	}
	return f
}

func (f *flat) rejects(h *model.Host) model.Reason {
	if f.group.InTree != "" && f.group.InTree != h.UUID {
		return model.NotRequested
	}
	if f.aggregates != nil {
		if reason := f.aggregates(h.MemberOf); reason != "" {
			return reason
		}
	}
	if class, lacks := h.Lacks(f.group.Resources); lacks {
		if unread(h) {
			return model.FullOrUnknown
		}
		return f.short(class)
	}
	if h.Traits != f.lastTraits {
		f.lastTraits, f.lastReason = h.Traits, f.traits(h.Traits)
	}
	return f.lastReason
}

func unread(h *model.Host) bool {
	return h.Traits == model.Set{} && h.Capacity.With(model.Bandwidth, 0).IsZero()
}

func (f *flat) candidate(h *model.Host) *model.Candidate {
	return &model.Candidate{
		Allocations: map[string]model.Resources{h.UUID: f.group.Resources},
		Mappings:    map[string][]string{"": {h.UUID}},
	}
}
