package moves

import (
	"maps"
	"slices"
)

// Loss says what would become of the servers of a host, or a zone, if it were lost.
type Loss struct {
	Name    string
	Servers int
	// Unplaced are the servers for which there is no room, and Stuck those that could go nowhere whatever the room.
	Unplaced, Stuck []Stuck
	// Proved is set if no way can place all of Unplaced. Otherwise none was found.
	Proved bool
	// Evacuations is set only for a host that was asked about by name.
	Evacuations []Move
}

// Redundancy tries the loss of each host and each zone. Servers are evacuated to any enabled host, and no other server moves.
func (c *Cloud) Redundancy() (hosts, zones []Loss) {
	b := c.newBoard(evacuating)
	targets, inZone := b.refuges(b.open), map[string][]int{}
	for i, h := range b.Hosts {
		hosts = append(hosts, b.lose(h.Name, []int{i}, targets, false))
		inZone[c.Zone(h)] = append(inZone[c.Zone(h)], i)
	}
	for _, zone := range slices.Sorted(maps.Keys(inZone)) {
		zones = append(zones, b.lose(zone, inZone[zone], targets, false))
	}
	return hosts, zones
}

// Lose is Redundancy for the named hosts, each lost alone, with the evacuations in order.
func (c *Cloud) Lose(names []string) (hosts []Loss) {
	b := c.newBoard(evacuating)
	targets := b.refuges(b.open)
	for _, i := range b.indices(names) {
		hosts = append(hosts, b.lose(b.Hosts[i].Name, []int{i}, targets, true))
	}
	return hosts
}

// refuges returns the hosts that pass the test and may have room for a guest, roomiest first.
func (b *board) refuges(test func(host int) bool) []int {
	return b.roomiestFirst(b.withRoom(b.where(test), b.guests))
}

// lose leaves the board as it was.
func (b *board) lose(name string, lost, targets []int, listed bool) Loss {
	mark, guests := len(b.trail), b.guestsOn(lost...)
	b.setOut(lost, true)
	movable, stuck := b.sortOut(guests)
	left, proved := b.rehouse(movable, targets)
	loss := Loss{Name: name, Servers: len(guests), Unplaced: b.stuckFor(NoRoom, left), Stuck: stuck, Proved: proved}
	if listed {
		loss.Evacuations = b.movesSince(mark)
	}
	b.undo(mark)
	b.setOut(lost, false)
	return loss
}
