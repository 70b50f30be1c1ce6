package weigher

import (
	"math"
	"slices"
	"time"

	"nova-crossfill/crossfill"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/option"
)

// A host's value lies in one of three bands, each a third of [0, 1).
const (
	pastLimit = iota
	empty
	inUse
	bands
)

const (
	// A young host is the likeliest to empty again, if it is left alone. Its cost is 1 at first, and a half at this age.
	settledAge = 4 * time.Hour

	// A host with so many servers costs half as much as one with none.
	fewServers = 4

	// sizeWeight tips the choice between empty hosts to the larger, unless the smaller is a close fit.
	sizeWeight = 0.6

	// The range of crossfill.Score plus the other costs, with a margin.
	leastCost, greatestCost = -4 - crowdedWaste, 6 + crowdedWaste
)

// fit values hosts for one request, in one goroutine.
type fit struct {
	demand model.Resources
	group  *model.Group
	now    int64
	// draining is how much a host's youth counts.
	draining float64
	// consolidating makes a host with few servers cost more, since it is next to be emptied.
	consolidating bool
	waste         waste
	// shares gives the q of each class of demand, or nil if all are 1.
	shares func(*model.Membership) []float64
	// The shares of the last host, whose neighbour is mostly in the same aggregates.
	lastAggregates *model.Membership
	lastShares     []float64
	limit          model.Resources // reused from host to host

	// A packed cloud is mostly full hosts and runs of equal empty ones, which need one sum between them.
	lastEmpty      *model.Host
	lastEmptyValue float64
}

func newFit(o *option.CrossFill, req *model.Request, outlook model.Outlook, now time.Time) *fit {
	f := &fit{demand: req.Demand, group: req.Group, consolidating: outlook.Consolidating, now: now.Unix(), limit: make(model.Resources, len(req.Demand))}
	f.draining, f.waste = 1-crowding(outlook.Fill), newWaste(req.Demand, outlook)
	f.shares = model.Memo(func(m *model.Membership) []float64 { return shares(o, req.Demand, m) })
	f.lastShares = f.shares(nil)
	return f
}

func shares(o *option.CrossFill, demand model.Resources, m *model.Membership) []float64 {
	var shares []float64
	for class := range demand.All() {
		if q := o.QOf(class, m); q < 1 {
			if shares == nil {
				shares = slices.Repeat([]float64{1}, len(demand))
			}
			shares[class] = q
		}
	}
	return shares
}

// values are in [0, 1), and higher for a better fit.
func (f *fit) values(hosts []model.Weighed, values []float64) {
	for i, w := range hosts {
		if holdsAnything(w.Host) {
			values[i] = f.valueIn(inUse, w.Host)
		} else {
			values[i] = f.valueOfEmpty(w.Host)
		}
	}
}

func (f *fit) valueOfEmpty(h *model.Host) float64 {
	last := f.lastEmpty
	if last == nil || h.Aggregates != last.Aggregates || !slices.Equal(h.Capacity, last.Capacity) || !slices.Equal(h.Used, last.Used) {
		f.lastEmpty, f.lastEmptyValue = h, f.valueIn(empty, h)
	}
	return f.lastEmptyValue
}

// limitOf is the host's capacity under q, less the room that it keeps for groups. It is valid until the next call.
func (f *fit) limitOf(h *model.Host) model.Resources {
	limit := f.underQ(h)
	if len(h.Growth) == 0 {
		return limit
	}
	for i := range f.limit {
		class := model.Class(i)
		f.limit[i] = max(0, limit.Of(class)-h.Kept(class, f.group))
	}
	return f.limit
}

func (f *fit) underQ(h *model.Host) model.Resources {
	if h.Aggregates != f.lastAggregates {
		f.lastAggregates, f.lastShares = h.Aggregates, f.shares(h.Aggregates)
	}
	if f.lastShares == nil {
		return h.Capacity
	}
	for class, q := range f.lastShares {
		f.limit[class] = option.Limit(h.Capacity.Of(model.Class(class)), q)
	}
	return f.limit
}

func (f *fit) valueIn(band float64, h *model.Host) float64 {
	limit := f.limitOf(h)
	if over := f.overshoot(h, limit); over > 0 {
		return (pastLimit + 1/(2+over)) / bands
	}
	cost := crossfill.Score(crossfill.Host{Limit: limit, Used: h.Used}, f.demand)
	if band == inUse {
		cost += f.youth(&h.Load) + f.waste.on(limit, h.Used)
		if f.consolidating {
			cost += fewServers / float64(fewServers+len(h.Servers))
		}
	} else {
		cost += float64(sizeWeight * math.Sqrt(f.meanShare(limit)))
	}
	return (band + float64((greatestCost-cost)*(1.0/(greatestCost-leastCost)))) * (1.0 / bands)
}

// overshoot sums what the server would take past each limit, as a share of the capacity.
func (f *fit) overshoot(h *model.Host, limit model.Resources) float64 {
	var sum float64
	for i, amount := range f.demand[:min(len(f.demand), len(h.Capacity))] {
		// No capacity is an unknown link speed, or a class that a shared provider serves.
		if over := h.Used.Of(model.Class(i)) + amount - limit[i]; over > 0 && amount > 0 && h.Capacity[i] > 0 {
			sum += float64(over) / float64(h.Capacity[i])
		}
	}
	return sum
}

// holdsAnything goes by Placement alone, since nova's counts lag behind a deletion.
func holdsAnything(h *model.Host) bool {
	for class, amount := range h.Used {
		if amount > 0 && model.Class(class) != model.Bandwidth {
			return true
		}
	}
	return false
}

func (f *fit) youth(load *model.Load) float64 {
	const settled = float64(settledAge / time.Second)
	var age float64
	if !load.InUseSince.IsZero() {
		age = float64(max(0, f.now-load.InUseSince.Unix()))
	}
	return f.draining * settled / (settled + age)
}

// meanShare is how much of an empty host the server would take.
func (f *fit) meanShare(limit model.Resources) float64 {
	var sum, classes float64
	for i, amount := range f.demand[:min(len(f.demand), len(limit))] {
		if amount > 0 && limit[i] > 0 {
			sum += float64(amount) / float64(limit[i])
			classes++
		}
	}
	return sum / max(classes, 1)
}
