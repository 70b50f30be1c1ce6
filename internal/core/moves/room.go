package moves

import (
	"cmp"
	"slices"

	"nova-crossfill/internal/core/limit"
	"nova-crossfill/internal/core/model"
)

// room has each host's free amounts side by side, so that full hosts are passed over without asking decide.
type room struct {
	width       int
	limit, free []int64
	// typical is the mean limit of each class, by which sizes are compared.
	typical []float64
	kinds   int
}

// unlimited stands for a class that a host need not have itself. Sums of it do not overflow.
const unlimited = 1 << 40

var pcpu = model.ClassNamed("PCPU")

func (b *board) newRoom() room {
	r := room{width: int(model.Bandwidth) + 1}
	for _, h := range b.Hosts {
		r.width = max(r.width, len(h.Capacity))
	}
	r.typical, r.free = make([]float64, r.width), make([]int64, len(b.Hosts)*r.width)
	for i, h := range b.Hosts {
		for c := range model.Class(r.width) {
			most := h.Capacity.Of(c)
			r.typical[c] += float64(most) / float64(len(b.Hosts))
			pooled := slices.ContainsFunc(b.Pools, func(pool *model.Provider) bool { return pool.Capacity.Of(c) > 0 })
			if pooled || most == 0 && (c == model.Bandwidth || c == pcpu) {
				most = unlimited
			} else if b.goal == packing && most > 0 {
				most = limit.Of(b.Packing, h, c)
			}
			r.limit = append(r.limit, most)
		}
		r.setFree(i, h)
	}
	return r
}

func (r *room) setFree(host int, h *model.Host) {
	for c, limit := range r.limitOf(host) {
		r.free[host*r.width+c] = limit - h.Used.Of(model.Class(c))
	}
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

const anyZone = -1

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
