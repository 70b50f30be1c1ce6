package model

import (
	"slices"
	"strings"
)

// Asset is something that only some servers need of a host. One field is set.
type Asset struct {
	// Class is 0, which is VCPU, for an asset that is no class.
	Class  Class
	Trait  string
	Device Device
}

// Device is a model of PCI device.
type Device struct{ Vendor, Product string }

func deviceOf(tags map[string]string) Device { return Device{tags["vendor_id"], tags["product_id"]} }

func (d Device) String() string { return d.Vendor + ":" + d.Product }

// class returns the resource class that nova gives the model by default, if any host has had it.
func (d Device) class() (Class, bool) {
	return KnownClass(strings.ToUpper("CUSTOM_PCI_" + d.Vendor + "_" + d.Product))
}

func (a Asset) String() string {
	switch {
	case a.Class != 0:
		return a.Class.String()
	case a.Trait != "":
		return a.Trait
	}
	return "PCI device " + a.Device.String()
}

func (a *Asset) on(h *Host) bool {
	switch {
	case a.Class != 0:
		return h.Capacity.Of(a.Class) > 0
	case a.Trait != "":
		return h.hasTrait(a.Trait)
	}
	return slices.ContainsFunc(h.Facts.PCI, func(pool PCIPool) bool { return deviceOf(pool.Tags) == a.Device })
}

func (a *Asset) neededBy(req *Request) bool {
	switch {
	case a.Class != 0:
		return req.Demand.Of(a.Class) > 0
	case a.Trait != "":
		return slices.Contains(req.Query.RootRequired, a.Trait) ||
			slices.ContainsFunc(req.Query.Groups, func(g ResourceGroup) bool { return slices.Contains(g.Required, a.Trait) })
	}
	matches := func(asked, has string) bool { return asked == "" || strings.EqualFold(asked, has) }
	return slices.ContainsFunc(req.PCI, func(p PCIRequest) bool {
		return slices.ContainsFunc(p.Specs, func(spec map[string]string) bool {
			asked := deviceOf(spec)
			return matches(asked.Vendor, a.Device.Vendor) && matches(asked.Product, a.Device.Product)
		})
	})
}

// Scarce has the assets that few hosts have, the rarest last.
type Scarce []Asset

// NeededBy reports whether the request asks for any of them.
func (s Scarce) NeededBy(req *Request) bool {
	return slices.ContainsFunc(s, func(a Asset) bool { return a.neededBy(req) })
}

// UnneededBy returns those that the request does not ask for.
func (s Scarce) UnneededBy(req *Request) Scarce {
	return slices.DeleteFunc(slices.Clone(s), func(a Asset) bool { return a.neededBy(req) })
}

// Rarity is 0 for a host with none of them, and else the place of its rarest, from 1.
func (s Scarce) Rarity(h *Host) int {
	for i := len(s); i > 0; i-- {
		if s[i-1].on(h) {
			return i
		}
	}
	return 0
}
