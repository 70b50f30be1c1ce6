package moves

import (
	"cmp"
	"slices"

	"nova-crossfill/internal/core/model"
)

const (
	// A wave takes at most one of so many parts of a zone.
	zoneParts = 10
	// A wave passes over so many hosts of a lot in search of one more, and so many in search of a first at no price.
	missesForMore, missesForFirst = 10, 3
)

// rota gives the waves of a round, one after another.
type rota struct {
	*board
	Waves
	// waiting marks the hosts of the round that have not had their wave.
	waiting []bool
	// lots have the hosts that can have one. resting has those of them that are out of service already.
	lots    []*lot
	resting []int
	// finished lists the hosts from which a server will not have to move again.
	finished roster

	// makes are the kinds with no regard to cell and zone: the only GPU host of each zone must not all go at once.
	kinds, makes kinds
	// inZone counts the hosts of each zone that are enabled or will be.
	inZone map[int]int
	wave
}

// kinds numbers each host's kind, and counts the enabled hosts of each.
type kinds struct{ of, serving []int }

func (b *board) sortBy(kindOf func(*model.Host) model.Kind) (k kinds) {
	number := model.Memo(func(model.Kind) int {
		k.serving = append(k.serving, 0)
		return len(k.serving) - 1
	})
	for _, h := range b.Hosts {
		kind := number(kindOf(h))
		k.of = append(k.of, kind)
		k.serving[kind] += count(b.enabled(h))
	}
	return k
}

// lot is the hosts still to do in an area that servers do not leave.
type lot struct {
	area
	todo []int
}

// wave is the hosts that have been emptied so far.
type wave struct {
	turns []turn
	// closed is set once it may take no more.
	closed bool
}

// turn is a host of a wave, and the length of the trail before it was emptied.
type turn struct{ host, mark int }

func (b *board) newRota(hosts, todo []int, waves Waves) *rota {
	r := &rota{board: b, Waves: waves, waiting: b.flags(hosts), inZone: map[int]int{}}
	r.finished = b.passing(func(host int) bool { return !r.waiting[host] && b.open(host) })
	kindOf := b.Outlook.Needs.Kinds()
	r.kinds = b.sortBy(kindOf)
	r.makes = b.sortBy(func(h *model.Host) model.Kind {
		kind := kindOf(h)
		kind.Cell, kind.Zone = "", ""
		return kind
	})
	for host, h := range b.Hosts {
		r.inZone[b.settings[host].zone] += count(b.enabled(h) || r.waiting[host])
	}
	lotAt := model.Memo(func(a area) *lot {
		r.lots = append(r.lots, &lot{area: a})
		return r.lots[len(r.lots)-1]
	})
	for _, host := range todo {
		a := b.settings[host].area
		if b.AnyZone {
			a.zone = anyZone
		}
		l := lotAt(a)
		l.todo = append(l.todo, host)
		if !b.enabled(b.Hosts[host]) {
			r.resting = append(r.resting, host)
		}
	}
	return r
}

// next returns nil if no host is left that can be emptied.
func (r *rota) next() *Plan {
	mark := len(r.trail)
	r.wave = wave{}
	for _, host := range r.resting {
		r.try(host, r.atNoPrice)
	}
	barren := 0
	for _, l := range r.lots {
		if !r.closed {
			r.drawFrom(l)
			barren += count(len(r.turns) == 0)
		}
	}
	if len(r.turns) == 0 {
		return nil
	}
	var hosts []int
	for _, t := range r.turns {
		hosts = append(hosts, t.host)
	}
	plan := r.plan(mark, hosts)
	plan.Staying = r.staying(hosts...)
	r.finish(hosts)
	// Lots that gave no host go last, so that not every wave tries them in vain.
	r.lots = slices.Concat(r.lots[barren:], r.lots[:barren])
	return plan
}

// finish supposes that the work on the hosts is done.
func (r *rota) finish(hosts []int) {
	for _, host := range hosts {
		for _, k := range []kinds{r.kinds, r.makes} {
			k.serving[k.of[host]] += count(!r.enabled(r.Hosts[host]))
		}
		r.Set(host, r.Hosts[host].Enabled(r.Now))
		r.waiting[host] = false
	}
	r.setOut(hosts, false)
	r.resting = slices.DeleteFunc(r.resting, r.isDone)
	r.Begun = true
	r.settle()
}

func (r *rota) isDone(host int) bool { return !r.waiting[host] }

// left returns the hosts that no wave has taken.
func (r *rota) left() (hosts []int) {
	for _, l := range r.lots {
		hosts = append(hosts, slices.DeleteFunc(l.todo, r.isDone)...)
	}
	slices.Sort(hosts)
	return hosts
}

// holding returns the servers for which the host cannot be emptied.
func (r *rota) holding(host int) []Stuck {
	mark := len(r.trail)
	r.out[host] = true
	stuck := r.withoutRoom(r.relocate(r.leaving(host), r.finished))
	r.undo(mark)
	r.out[host] = false
	return stuck
}

// drawFrom adds hosts of the lot to the wave. The emptiest go first, since they add most to the room on finished hosts.
func (r *rota) drawFrom(l *lot) {
	l.todo = slices.DeleteFunc(l.todo, r.isDone)
	slices.SortStableFunc(l.todo, func(x, y int) int { return cmp.Compare(r.fill(x), r.fill(y)) })
	before := len(r.turns)
	r.draw(l, missesForMore, len(l.todo), r.ontoFinished)
	// Where the finished hosts have no room, some of one host's servers have to move twice.
	hasNone := func() bool { return !slices.ContainsFunc(l.todo, func(host int) bool { return r.out[host] }) }
	if hasNone() {
		r.draw(l, missesForFirst, 1, r.atNoPrice)
	}
	patience := missesForFirst
	if len(r.turns) == 0 {
		patience = len(l.todo)
	}
	if hasNone() {
		r.draw(l, patience, 1, r.atAnyPrice)
	}
	for r.Size == 0 && len(r.turns) > before && !r.absorbs(l.area) {
		if len(r.turns) == 1 {
			r.closed = true
			return
		}
		r.takeBack()
	}
}

// draw adds up to so many hosts, and gives up after so many in a row that could not be emptied.
func (r *rota) draw(l *lot, patience, most int, empty func([]*guest) bool) {
	misses := 0
	for _, host := range l.todo {
		switch {
		case most == 0 || misses == patience:
			return
		case !r.mayJoin(host):
		case r.try(host, empty):
			most--
			misses = 0
		default:
			misses++
		}
	}
}

// try adds the host to the wave, if it may join and can be emptied.
func (r *rota) try(host int, empty func([]*guest) bool) bool {
	if !r.mayJoin(host) {
		return false
	}
	r.turns = append(r.turns, turn{host, len(r.trail)})
	r.out[host] = true
	if !empty(r.leaving(host)) {
		r.takeBack()
		return false
	}
	r.closed = len(r.turns) == r.Size || r.Size == 0 && !r.Begun
	return true
}

func (r *rota) takeBack() {
	last := r.turns[len(r.turns)-1]
	r.turns = r.turns[:len(r.turns)-1]
	r.undo(last.mark)
	r.out[last.host] = false
}

func (r *rota) mayJoin(host int) bool {
	if r.closed || r.out[host] || slices.ContainsFunc(r.on[host], func(g *guest) bool { return g.home != host }) {
		return false
	}
	if r.Size > 0 {
		return true
	}
	zone, ofZone := r.settings[host].zone, 0
	for _, t := range r.turns {
		ofZone += count(r.settings[t.host].zone == zone)
	}
	return ofZone < max(1, r.inZone[zone]/zoneParts) && r.leavesOne(host, r.kinds) && r.leavesOne(host, r.makes)
}

// leavesOne reports whether a host of its kind would still serve.
// The only one of a kind that serves has to go too, or the round would not end.
func (r *rota) leavesOne(host int, k kinds) bool {
	inWave, serving := 0, k.serving[k.of[host]]-count(r.enabled(r.Hosts[host]))
	for _, t := range r.turns {
		if k.of[t.host] == k.of[host] {
			inWave++
			serving -= count(r.enabled(r.Hosts[t.host]))
		}
	}
	return inWave == 0 || serving > 0
}

func (r *rota) ontoFinished(guests []*guest) bool {
	defer r.allow(r.allow(gratis))
	mark := len(r.trail)
	if len(r.favour(guests, r.finished)) == 0 {
		return true
	}
	r.undo(mark)
	return !r.spreads() && len(r.firstFit(guests, r.roomiestFirst(r.reach(r.finished, guests)))) == 0
}

func (r *rota) atNoPrice(guests []*guest) bool {
	defer r.allow(r.allow(gratis))
	defer r.hurry(r.hurry(true))
	return r.atAnyPrice(guests)
}

func (r *rota) atAnyPrice(guests []*guest) bool {
	left, _ := r.relocate(guests, r.finished)
	return len(left) == 0
}

// absorbs reports whether the area's other hosts have room for the loss of Spare more of them, while the wave is out.
func (r *rota) absorbs(a area) bool {
	if r.Spare == 0 {
		return true
	}
	defer r.pursue(r.pursue(evacuating))
	defer r.hurry(r.hurry(true))
	var out []int
	for _, t := range r.turns {
		out = append(out, t.host)
	}
	hosts := r.passing(func(host int) bool { return !r.out[host] && r.Up(r.Hosts[host]) })(a)
	// A server that only the wave's hosts would take lacks room, and is not stuck.
	inWave := r.flags(out)
	refuges := r.refuges(func(host int) bool { return !inWave[host] && r.open(host) })
	r.setOut(out, false)
	defer r.setOut(out, true)
	// The fullest are the likeliest to show a lack.
	for _, lost := range r.losses(r.Spare, r.tightestFirst(hosts), refuges(a)) {
		if left, _, _ := r.tryLoss(lost, refuges, r.nearLoss()); len(left) > 0 {
			return false
		}
	}
	return true
}
