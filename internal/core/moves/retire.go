package moves

import "slices"

// Retire returns the cloud without the named hosts. Their servers go to the others by an evacuation's rules, and
// no other server moves. Those that find no place are in the Loss, and in the new cloud only with their share of a pool.
func (c *Cloud) Retire(names []string) (*Cloud, Loss) {
	b := c.newBoard(evacuating)
	gone := b.indices(names)
	loss := b.evacuate(gone)
	after := b.asCloud()
	for _, host := range slices.Backward(gone) {
		after.Hosts = slices.Delete(after.Hosts, host, host+1)
	}
	return after, loss
}

// Evacuate plans the evacuations of a dead host's servers. No other server moves.
func (c *Cloud) Evacuate(name string) *Plan {
	b := c.newBoard(evacuating)
	dead := b.indices([]string{name})
	loss := b.evacuate(dead)
	return b.plan(dead, slices.Concat(loss.Stuck, loss.Unplaced))
}

// evacuate leaves the hosts out.
func (b *board) evacuate(gone []int) Loss {
	guests := b.guestsOn(gone...)
	b.setOut(gone, true)
	movable, stuck := b.sortOut(guests)
	loss := Loss{Servers: len(guests), Stuck: stuck}
	// The weigher is asked first, so that the servers go where a drain would put them.
	if !b.vacate(movable, b.where(b.open)) {
		left, proved := b.rehouse(movable, b.refuges(b.open))
		loss.Unplaced, loss.Proved = b.stuckFor(NoRoom, left), proved
	}
	return loss
}
