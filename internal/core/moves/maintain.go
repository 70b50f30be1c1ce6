package moves

import (
	"cmp"
	"slices"
)

// missesPerZone ends the search for more hosts of one cell and zone for a wave.
const missesPerZone = 10

// Round is a round of maintenance.
type Round struct {
	// Plan has the moves of all the waves, and the servers that hold the skipped hosts.
	Plan
	// Each wave's Emptied are its hosts. A wave has no After.
	Waves []*Plan
	// Skipped are the hosts that cannot be emptied.
	Skipped []string
}

// Waves bounds the hosts that are out together.
type Waves struct {
	// Size, if above 0, is the most hosts of a wave, in place of every other bound.
	Size int
	// Spare is how many host failures the cloud should be able to absorb while a wave is out.
	Spare int
	// Begun is set if the round has had its first wave.
	Begun bool
	// Most, if above 0, is how many waves to plan. Skipped then lacks the hosts that only later waves would show to be stuck.
	Most int
}

// Maintain plans waves of hosts that can be out together.
// Servers go to the other hosts, and to those of earlier waves, so that most move once.
func (c *Cloud) Maintain(names []string, waves Waves) *Round {
	b, round := c.newBoard(migrating), &Round{}
	done := slices.Repeat([]bool{true}, len(b.Hosts))
	var todo, skipped []int
	later := b.withHostsBack(b.indices(names))
	for _, host := range b.indices(names) {
		done[host] = false
		if _, stuck := later.sortOut(later.guestsOn(host)); len(stuck) > 0 {
			skipped, round.Stuck = append(skipped, host), append(round.Stuck, stuck...)
		} else {
			todo = append(todo, host)
		}
	}
	for len(todo) > 0 {
		mark := len(b.trail)
		wave := b.nextWave(todo, done, cmp.Or(waves.Size, len(todo)))
		if len(wave) == 0 {
			break
		}
		round.Waves = append(round.Waves, &Plan{Moves: b.movesSince(mark), Emptied: b.names(wave)})
		todo = slices.DeleteFunc(todo, func(host int) bool { return b.out[host] })
		if len(round.Waves) == waves.Most {
			todo = nil
		}
		for _, host := range wave {
			done[host], b.out[host] = true, false
			b.Set(host, b.Hosts[host].Enabled(c.Now))
		}
	}
	for _, host := range todo {
		mark := len(b.trail)
		b.out[host] = true
		left, proved := b.force(b.guestsOn(host), b.where(b.open))
		b.undo(mark)
		b.out[host], round.Stuck = false, append(round.Stuck, b.stuckFor(noRoom(proved), left)...)
	}
	round.Plan, round.Skipped = *b.plan(nil, round.Stuck), b.names(slices.Sorted(slices.Values(append(skipped, todo...))))
	return round
}

// withHostsBack supposes that the hosts, which an unfinished round may have left out of service, are in service again.
func (b *board) withHostsBack(hosts []int) *board {
	c := b.asCloud()
	c.Hosts = slices.Clone(c.Hosts)
	for _, host := range hosts {
		if h := c.Hosts[host]; c.Up(h) || len(h.Servers) == 0 {
			c.Hosts[host] = h.Enabled(c.Now)
		}
	}
	return c.newBoard(migrating)
}

// nextWave empties hosts, and leaves them out. The emptiest go first, since they add most to the room on hosts that are done.
func (b *board) nextWave(todo []int, done []bool, size int) (wave []int) {
	slices.SortStableFunc(todo, func(x, y int) int { return cmp.Compare(b.fill(x), b.fill(y)) })
	type place struct{ cell, zone int }
	placeOf := func(host int) place { return place{b.settings[host].cell, b.settings[host].zone} }
	busy, received := map[place]bool{}, map[int]bool{}
	take := func(alone bool, empty func(guests []*guest) bool) {
		misses := map[place]int{}
		for _, host := range todo {
			at, mark := placeOf(host), len(b.trail)
			if len(wave) == size || b.out[host] || received[host] || alone && busy[at] || misses[at] >= missesPerZone && len(wave) > 0 {
				continue
			}
			if b.out[host] = true; !empty(b.guestsOn(host)) {
				b.undo(mark)
				b.out[host], misses[at] = false, misses[at]+1
				continue
			}
			wave, busy[at], misses[at] = append(wave, host), true, 0
			for _, s := range b.trail[mark:] {
				received[s.to] = true
			}
		}
	}
	finished := b.where(func(host int) bool { return done[host] && b.open(host) })
	take(false, func(guests []*guest) bool { return b.vacate(guests, finished) })
	// Where the hosts that are done have no room, one host's servers have to move twice.
	take(true, func(guests []*guest) bool {
		left, _ := b.force(guests, b.where(b.open))
		return len(left) == 0
	})
	return wave
}
