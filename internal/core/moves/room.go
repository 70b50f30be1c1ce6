package moves

import (
	"cmp"
	"slices"

	"nova-crossfill/internal/core/limit"
	"nova-crossfill/internal/core/model"
)

// room has each host's free amounts side by side, so that full hosts are passed over without asking decide.
type room struct {
	width int
	// table is the one of the two that the allowed price calls for.
	*table
	toLimit, toCapacity table
	// typical is the mean capacity of each class, by which sizes are compared. least is the least that a guest asks.
	typical []float64
	least   []int64
	kinds   int
	// sections has, for each host, the sum over its section. counted is its own part in that.
	sections []*model.Room
	counted  []model.Room
}

type table struct{ limit, free []int64 }

// unlimited stands for a class that a host need not have itself. Sums of it do not overflow.
const unlimited = 1 << 40

var pcpu = model.ClassNamed("PCPU")

// measure sets up the room, and keeps it up with the Trial.
func (b *board) measure() {
	r := &b.room
	r.width = int(model.Bandwidth) + 1
	for _, h := range b.Hosts {
		r.width = max(r.width, len(h.Capacity))
	}
	r.typical = make([]float64, r.width)
	sumOf := model.Memo(func(model.Section) *model.Room { return &model.Room{} })
	sumAt := model.Memo(func(p model.Place) *model.Room { return sumOf(b.Outlook.Needs.SectionAt(p)) })
	for _, h := range b.Hosts {
		for c := range model.Class(r.width) {
			capacity, most := h.Capacity.Of(c), int64(0)
			r.typical[c] += float64(capacity) / float64(len(b.Hosts))
			pooled := slices.ContainsFunc(b.Pools, func(pool *model.Provider) bool { return pool.Capacity.Of(c) > 0 })
			if pooled || capacity == 0 && (c == model.Bandwidth || c == pcpu) {
				capacity, most = unlimited, unlimited
			} else if capacity > 0 {
				most = limit.Ceiling(b.Packing, h, c)
			}
			r.toCapacity.limit = append(r.toCapacity.limit, capacity)
			r.toLimit.limit = append(r.toLimit.limit, most)
		}
		r.sections = append(r.sections, sumAt(h.Place()))
	}
	r.toCapacity.free = make([]int64, len(b.Hosts)*r.width)
	r.toLimit.free = make([]int64, len(b.Hosts)*r.width)
	r.counted = make([]model.Room, len(b.Hosts))
	b.Changed = func(host int) { r.recount(host, b.Hosts[host]) }
	for host := range b.Hosts {
		b.Changed(host)
	}
}

func (r *room) recount(host int, h *model.Host) {
	for c := range r.width {
		at, used := host*r.width+c, h.Used.Of(model.Class(c))
		r.toLimit.free[at] = r.toLimit.limit[at] - used
		r.toCapacity.free[at] = r.toCapacity.limit[at] - used
	}
	own, section := model.RoomOf(h), r.sections[host]
	*section = section.Plus(r.counted[host], -1).Plus(own, +1)
	r.counted[host] = own
}

func (r *room) limitOf(host int) []int64 { return r.limit[host*r.width:][:r.width] }
func (r *room) freeOn(host int) []int64  { return r.free[host*r.width:][:r.width] }

func fits(demand, free []int64) bool {
	for c, amount := range demand {
		if amount > free[c] && amount > 0 {
			return false
		}
	}
	return true
}

// roominess is the least that the host has free of vCPUs and RAM, in typical hosts.
func (r *room) roominess(host int) float64 {
	free := r.freeOn(host)
	ram := float64(free[model.MemoryMB]) / max(r.typical[model.MemoryMB], 1)
	if r.limitOf(host)[model.VCPU] == 0 {
		return ram
	}
	return min(ram, float64(free[model.VCPU])/max(r.typical[model.VCPU], 1))
}

// roomiestFirst sorts the hosts, and returns them.
func (r *room) roomiestFirst(hosts []int) []int {
	slices.SortStableFunc(hosts, func(a, b int) int { return cmp.Compare(r.roominess(b), r.roominess(a)) })
	return hosts
}

// tightestFirst sorts the hosts, and returns them.
func (r *room) tightestFirst(hosts []int) []int {
	slices.SortStableFunc(hosts, func(a, b int) int { return cmp.Compare(r.roominess(a), r.roominess(b)) })
	return hosts
}

// bestFirst sorts the hosts so that those which the weigher is likely to pick come first, and returns them.
func (b *board) bestFirst(hosts []int) []int {
	if b.spreads() || b.allowed >= pastLimit {
		return b.roomiestFirst(hosts)
	}
	return b.tightestFirst(hosts)
}

// withRoom returns those of the hosts that have room for the least that any of the guests asks of each class.
func (r *room) withRoom(hosts []int, guests []*guest) (roomy []int) {
	least := leastOf(guests)
	for _, host := range hosts {
		if fits(least, r.freeOn(host)) {
			roomy = append(roomy, host)
		}
	}
	return roomy
}

func leastOf(guests []*guest) (least []int64) {
	for _, g := range guests {
		if least == nil {
			least = slices.Clone(g.demand)
		}
		for c, amount := range g.demand {
			least[c] = min(least[c], amount)
		}
	}
	return least
}

// kind is what the guests of one request have in common.
type kind struct {
	number int
	demand []int64
	// size sums the demand, in typical hosts.
	size float64
	// zone is anyZone unless the request names one.
	zone int
	// welcome is a host that last admitted one of them when empty.
	welcome int
}

func (b *board) newKind(req *model.Request) *kind {
	b.kinds++
	k := &kind{number: b.kinds, demand: make([]int64, b.width), zone: anyZone}
	copy(k.demand, req.Demand)
	for c, amount := range k.demand {
		if b.typical[c] > 0 {
			k.size += float64(amount) / b.typical[c]
		}
	}
	if req.Zone != "" {
		k.zone = b.number(req.Zone)
	}
	return k
}
