package model

import (
	"slices"
	"strings"
)

// Needs is what servers may ask of a cloud, as far as its flavors, its server groups and its operator tell.
type Needs struct {
	// Traits are those that some flavor requires, and ScarceTraits those that the operator calls scarce.
	Traits, ScarceTraits []string
	// AggregateKeys are the keys of an aggregate's metadata that some flavor asks for.
	AggregateKeys []string
	// Replicas is set if there is an anti-affinity group, hard or soft.
	Replicas bool
}

// AggregateKey returns the key of an aggregate's metadata that an extra spec asks for.
func AggregateKey(spec string) (string, bool) {
	key, scoped := strings.CutPrefix(spec, "aggregate_instance_extra_specs:")
	return key, scoped || !strings.Contains(spec, ":")
}

// Section is a part of a cloud that some servers cannot leave, or that only some may enter:
// the hosts of one cell and zone that are in the same confining aggregates.
type Section struct{ Cell, Zone, Aggregates string }

// Place is all of a host that decides its Section.
type Place struct {
	Cell       string
	Aggregates *Membership
}

// Place is quick to find and to compare, which a Section is not.
func (h *Host) Place() Place { return Place{h.Cell, h.Aggregates} }

// SectionAt returns the section of the hosts at that place.
func (n *Needs) SectionAt(p Place) Section {
	s := Section{Cell: p.Cell, Zone: p.Aggregates.Zone("")}
	for _, a := range p.Aggregates.All() {
		if n.confines(&a) {
			s.Aggregates += a.UUID + ","
		}
	}
	return s
}

const (
	projectsKey = "filter_tenant_id"
	flavorsKey  = "instance_type"
)

func (n *Needs) confines(a *Aggregate) bool {
	for key := range a.Metadata {
		switch {
		case strings.HasPrefix(key, projectsKey), strings.HasPrefix(key, "trait:"), key == flavorsKey:
			return true
		case slices.Contains(n.AggregateKeys, key):
			return true
		}
	}
	return false
}

// SetAsideFor reports whether one of the aggregates names the request's project or flavor.
func (m *Membership) SetAsideFor(req *Request) bool {
	for _, a := range m.All() {
		for key := range a.Metadata {
			if strings.HasPrefix(key, projectsKey) && slices.Contains(m.Items(key), req.ProjectID) {
				return true
			}
		}
	}
	return slices.Contains(m.Items(flavorsKey), req.Flavor.Name)
}

// Room sums up some hosts that are in service.
type Room struct {
	Capacity, Used Size
	// Roomy counts the hosts that have a little room, and Empty those of them that hold nothing.
	Hosts, Roomy, Empty int64
}

// LittleRoom is one part in so many of a host's vCPUs and RAM.
const LittleRoom = 8

// HasLittleRoom reports whether the host would have a little room left after it took a server, which may be nil.
func (h *Host) HasLittleRoom(server Resources) bool {
	left := func(c Class, whole int64) bool { return LittleRoom*(whole-h.Used.Of(c)-server.Of(c)) >= whole }
	// RAM that the host lacks is no room.
	return left(MemoryMB, h.SafeAmount(MemoryMB)) && left(VCPU, h.Capacity.Of(VCPU))
}

// RoomOf returns the room of one host.
func RoomOf(h *Host) Room {
	if h.Service.Disabled || h.Service.ForcedDown || h.Aside != "" || h.Capacity.Of(MemoryMB) == 0 {
		return Room{}
	}
	r := Room{Hosts: 1, Capacity: sizeOf(h.Capacity), Used: sizeOf(h.Used)}
	if h.HasLittleRoom(nil) {
		r.Roomy = 1
	}
	if r.Used == (Size{}) {
		r.Empty = 1
	}
	return r
}

// Plus returns r + sign × other.
func (r Room) Plus(other Room, sign int64) Room {
	r.Capacity = r.Capacity.plus(other.Capacity, sign)
	r.Used = r.Used.plus(other.Used, sign)
	r.Hosts += sign * other.Hosts
	r.Roomy += sign * other.Roomy
	r.Empty += sign * other.Empty
	return r
}

// FreeHosts is how many mean hosts the free vCPUs or the free RAM would fill, whichever is less, rounded up.
func (r Room) FreeHosts() int64 {
	hosts := func(capacity, used int64) int64 {
		if capacity == 0 {
			return r.Hosts
		}
		return ((capacity-used)*r.Hosts + capacity - 1) / capacity
	}
	return min(hosts(r.Capacity.VCPUs, r.Used.VCPUs), hosts(r.Capacity.MemoryMB, r.Used.MemoryMB))
}

// FreeShare is the share of the vCPUs or of the RAM that is left, whichever is less.
func (r Room) FreeShare() float64 { return 1 - max(r.Used.sharesOf(r.Capacity)) }

func addRoom[K comparable](rooms map[K]Room, key K, room Room, sign int64) {
	sum := rooms[key].Plus(room, sign)
	if sum.Hosts == 0 {
		delete(rooms, key)
	} else {
		rooms[key] = sum
	}
}
