package moves

import "slices"

// mostToMakeRoom is how many servers may move to let in one from a host that must be emptied.
const mostToMakeRoom = 64

// Drain plans to empty the hosts, as far as that can be done. It sends no server to the hosts to avoid unless it must.
func (c *Cloud) Drain(names, avoid []string) *Plan {
	return c.newBoard(migrating).drain(names, avoid)
}

// Clear is Drain for a round of maintenance. Without Cold, stopped servers stay on their hosts and hold up nothing.
func (c *Cloud) Clear(names, avoid []string) *Plan {
	b := c.newBoard(migrating)
	b.leavesStopped = !c.Cold
	return b.drain(names, avoid)
}

func (b *board) drain(names, avoid []string) *Plan {
	hosts, avoided := b.indices(names), make([]bool, len(b.Hosts))
	for _, host := range b.indices(avoid) {
		avoided[host] = true
	}
	b.setOut(hosts, true)
	movable, stuck := b.sortOut(b.leaving(hosts...))
	preferred := b.where(func(host int) bool { return b.open(host) && !avoided[host] })
	if len(avoid) == 0 || !b.vacate(movable, preferred) {
		left, proved := b.force(movable, b.where(b.open))
		stuck = append(stuck, b.stuckFor(noRoom(proved), left)...)
	}
	plan := b.plan(hosts, stuck)
	plan.Staying = b.staying(hosts...)
	return plan
}

func (b *board) stays(g *guest) bool { return b.leavesStopped && g.Stopped }

// leaving returns the guests that must move before the hosts can go out, the largest first.
func (b *board) leaving(hosts ...int) []*guest {
	return slices.DeleteFunc(b.guestsOn(hosts...), b.stays)
}

func (b *board) staying(hosts ...int) []Stuck {
	return b.stuckFor(Stopped, slices.DeleteFunc(b.guestsOn(hosts...), func(g *guest) bool { return !b.stays(g) }))
}

func noRoom(proved bool) Cause {
	if proved {
		return NoRoomToMake
	}
	return NoRoomFound
}

// vacate moves all of the guests to the targets and no other server, or moves none.
func (b *board) vacate(guests []*guest, targets []int) bool {
	mark := len(b.trail)
	targets = b.tightestFirst(b.withRoom(targets, guests))
	if b.placeAll(guests, targets) {
		return true
	}
	b.undo(mark)
	if left, _ := b.rehouse(guests, b.roomiestFirst(targets)); len(left) == 0 {
		return true
	}
	b.undo(mark)
	return false
}

// force moves as many of the guests as it can, and other servers where that makes room.
func (b *board) force(guests []*guest, targets []int) (left []*guest, proved bool) {
	if b.vacate(guests, targets) {
		return nil, false
	}
	mark := len(b.trail)
	targets = b.tightestFirst(slices.Clone(targets))
	for _, g := range guests {
		hopeless := len(left) > 0 && b.likeness(g) == b.likeness(left[len(left)-1])
		if hopeless || !b.place(g, targets) && !b.makeRoom(g, targets, mostToMakeRoom) {
			left = append(left, g)
		}
	}
	if b.straighten(mark); len(left) == 0 {
		return nil, false
	}
	forced := b.undo(mark)
	unforced, proved := b.rehouse(guests, b.roomiestFirst(targets))
	if len(unforced) <= len(left) {
		return unforced, proved
	}
	b.undo(mark)
	b.redo(forced)
	return left, proved
}
