package weigher

import (
	"maps"
	"math"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy"
)

const (
	// sameRoom is the factor within which two sections count as having as much room.
	sameRoom = 1.25
	// replicaHosts is on how many hosts a section keeps a little room.
	replicaHosts = 3
)

// rooms follows the sections of the cloud through the servers of one request.
type rooms struct {
	of        map[model.Section]model.Room
	sectionAt func(model.Place) model.Section
	// at remembers the room at each place until a server is placed.
	at func(model.Place) *room
	// begun has the names of the hosts that the request has a server on.
	begun map[string]bool
}

// room is what the steps need to know of a section.
type room struct {
	// rank is lower if more of it is free.
	rank int32
	// inAllCells adds the same zone and aggregates in other cells, since a group may span cells.
	inAllCells model.Room
}

func newRooms(outlook *model.Outlook) *rooms {
	r := &rooms{of: outlook.Rooms, sectionAt: model.Memo(outlook.Needs.SectionAt)}
	r.forget()
	return r
}

func (r *rooms) measure(section model.Section) *room {
	// Whole hosts, so that one is filled before the turn passes to another section.
	free := max(1, r.of[section].FreeHosts())
	measured := &room{rank: -markOf(math.Ceil(math.Log(float64(free)) / math.Log(sameRoom)))}
	var inCell int64
	for other, sum := range r.of {
		if other.Cell == section.Cell {
			inCell += sum.Hosts
		}
		if other.Zone == section.Zone && other.Aggregates == section.Aggregates {
			measured.inAllCells = measured.inAllCells.Plus(sum, +1)
		}
	}
	if inCell == 1 && section == (model.Section{Cell: section.Cell}) {
		// A cell needs room only for moves, and a lone host has none.
		measured.rank = level
	}
	return measured
}

func (r *rooms) forget() {
	in := model.Memo(r.measure)
	r.at = model.Memo(func(p model.Place) *room { return in(r.sectionAt(p)) })
}

func (r *rooms) replace(before, after *model.Host) {
	if r.begun == nil {
		r.of, r.begun = maps.Clone(r.of), map[string]bool{}
	}
	r.begun[after.Name] = true
	section := r.sectionAt(after.Place())
	if sum, known := r.of[section]; known {
		r.of[section] = sum.Plus(model.RoomOf(before), -1).Plus(model.RoomOf(after), +1)
		r.forget()
	}
}

// At the step small_zone, a host with the mark level ties with the best, and one with setAside is ahead of the rest.
const level, setAside = math.MaxInt32, -100

// smallZone sends a server to the section with the most free room, so that none is full long before the others.
func smallZone(o *order) mark {
	if len(o.rooms.of) < 2 {
		return nil
	}
	isOwn := model.Memo(func(m *model.Membership) bool { return m.SetAsideFor(o.req) })
	if policy.ChoosesSites(o.req) {
		// Choosing a site is this policy's whole job, and a tenant may name any zone.
		return func(h *model.Host, _ model.Resources) int32 {
			return oneIf(o.rooms.sectionAt(h.Place()).Aggregates != "" && !isOwn(h.Aggregates))
		}
	}
	group := o.req.Group
	together := group != nil && group.Policy.Together()
	return func(h *model.Host, _ model.Resources) int32 {
		switch {
		case isOwn(h.Aggregates):
			return setAside
		case together && group.Occupied[h.Name] > 0, o.rooms.begun[h.Name]:
			return level
		}
		return o.rooms.at(h.Place()).rank
	}
}

// countFromBest makes the best mark at the step small_zone 0.
func countFromBest(hosts []model.Weighed) {
	best := int32(level)
	for i := range hosts {
		best = min(best, hosts[i].Marks[model.StepSmallZone])
	}
	for i := range hosts {
		if mark := &hosts[i].Marks[model.StepSmallZone]; *mark == level {
			*mark = 0
		} else {
			*mark -= best
		}
	}
}

// replicas leaves a little room on the last few hosts of a zone that have some.
// That can open a host early, which is worth it only in a cloud with anti-affinity groups.
func replicas(o *order) mark {
	keeps := func(r model.Room) bool {
		return r.Roomy <= replicaHosts && (r.Empty == 0 || o.cloud.Outlook.Needs.Replicas)
	}
	// Each of the request's other servers may fill a host.
	others, inAny := int64(max(0, len(o.req.Instances)-1)), false
	for _, r := range o.rooms.of {
		r.Roomy, r.Empty = r.Roomy-others, max(0, r.Empty-others)
		inAny = inAny || keeps(r)
	}
	if !inAny {
		return nil
	}
	return func(h *model.Host, _ model.Resources) int32 {
		zone := &o.rooms.at(h.Place()).inAllCells
		if zone.Hosts < 2 || !keeps(*zone) || !h.HasLittleRoom(nil) {
			return 0
		}
		// Once no host can be opened for it, the room is also to be enough for one more such server.
		return oneIf(!h.HasLittleRoom(o.req.Demand) || zone.Empty == 0 && !holdsTwo(h, o.req.Demand))
	}
}

func holdsTwo(h *model.Host, server model.Resources) bool {
	return h.Free(model.VCPU) >= 2*server.Of(model.VCPU) && h.Free(model.MemoryMB) >= 2*server.Of(model.MemoryMB)
}
