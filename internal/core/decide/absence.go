package decide

import (
	"cmp"
	"slices"

	"nova-crossfill/filter"
	"nova-crossfill/internal/core/model"
)

// absence says why Placement, which gives no reasons, left out a host whose own provider has room.
func (o *offered) absence(h *model.Host, checks []filter.Check) model.Reason {
	if o.simple && o.Spare == nil {
		return cmp.Or(o.flat.failure(h), notOffered)
	}
	if reason := o.flat.elsewhere(h); reason != "" {
		return reason
	}
	if h.Traits != (model.Traits{}) {
		if reason := o.rootTraits(h.Traits); reason != "" {
			return reason
		}
	}
	if o.simple && h.Capacity.IsZero() {
		return unknownStock
	}
	if class, lacks := h.Lacks(o.wantedOfRoot(h)); lacks {
		return o.flat.short(class)
	}
	for class := range o.shortBeyondRoot(h).All() {
		return o.flat.short(class)
	}
	if o.simple {
		return cmp.Or(o.flat.traits(h.Traits), notOffered)
	}
	return cmp.Or(o.missingTrait(h), firstFailure(checks, h, nil), notOffered)
}

// wantedOfRoot is what is wanted of the classes that the host's own provider has, or must have.
func (o *offered) wantedOfRoot(h *model.Host) model.Resources {
	wanted := slices.Clone(o.wanted)
	for class := range wanted.All() {
		if h.Capacity.Of(class) == 0 && (class >= model.DiskGB || h.Capacity.IsZero()) {
			wanted[class] = 0
		}
	}
	return wanted
}

// shortBeyondRoot returns what the host's child and sharing providers lack, in the classes that were looked into.
func (o *offered) shortBeyondRoot(h *model.Host) (short model.Resources) {
	for class, byHost := range o.Spare {
		// A pool is paired only with the hosts that have memory free.
		if h.Capacity.Of(class) > 0 || class == model.DiskGB && h.Capacity.IsZero() {
			continue
		}
		var largestFree, allFree, largestWanted int64
		for _, provider := range byHost[h.UUID] {
			left := free(o.stock(provider)).Of(class)
			largestFree, allFree = max(largestFree, left), allFree+left
		}
		// A group takes all of a class from one provider.
		for _, g := range o.query.Groups {
			largestWanted = max(largestWanted, g.Resources.Of(class))
		}
		if amount := max(largestWanted-largestFree, o.wanted.Of(class)-allFree); amount > 0 {
			short = short.With(class, amount)
		}
	}
	return short
}

// missingTrait names a required trait that neither the host nor any of its providers with room has.
func (o *offered) missingTrait(h *model.Host) model.Reason {
	if o.Spare == nil || h.Traits == (model.Traits{}) {
		return ""
	}
	var providers []string
	for _, byHost := range o.Spare {
		providers = append(providers, byHost[h.UUID]...)
	}
	for _, g := range o.query.Groups {
		for _, trait := range g.Required {
			if !h.Traits.Has(trait) && !slices.ContainsFunc(providers, func(uuid string) bool { return o.Providers[uuid].Traits.Has(trait) }) {
				return model.WithoutTrait(trait)
			}
		}
	}
	return ""
}
