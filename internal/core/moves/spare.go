package moves

import (
	"fmt"
	"slices"
)

// mostLosses is how many sets of several hosts are all tried. Past it, only those are that leave the least room.
const mostLosses = 2000

// spare tests whether a cloud can absorb the loss of some hosts at least as well as another could.
type spare struct {
	hosts int
	// before is the cloud to be no worse than, and its refuges.
	before  *board
	refuges []int
	short   map[string]int
	// lacked is set once a loss has been found that the cloud could not absorb before.
	lacked bool
	// next is the loss to try first: the one that failed last.
	next int
}

// newSpare compares with the cloud's hosts that are now in use.
func (c *Cloud) newSpare(hosts int) *spare {
	if hosts == 0 {
		return nil
	}
	b := c.newBoard(evacuating)
	return &spare{hosts: hosts, before: b, refuges: b.refuges(b.openAndInUse), short: map[string]int{}}
}

func (b *board) openAndInUse(host int) bool { return b.open(host) && b.Hosts[host].InUse() }

// wanting returns a guest for which the refuges lack room after some loss, or nil if there is none or it was no better before.
// b is evacuating, and has the same hosts as before.
func (s *spare) wanting(b *board, refuges []int) *Guest {
	losses := b.losses(s.hosts, refuges)
	for n := range losses {
		at := (s.next + n) % len(losses)
		if left := b.lose("", losses[at], refuges, false).Unplaced; len(left) > 0 && len(left) > s.shortBefore(losses[at]) {
			s.next = at
			return left[0].Guest
		}
	}
	return nil
}

func (s *spare) shortBefore(lost []int) int {
	key := fmt.Sprint(lost)
	if _, known := s.short[key]; !known {
		s.short[key] = len(s.before.lose("", lost, s.refuges, false).Unplaced)
		s.lacked = s.lacked || s.short[key] > 0
	}
	return s.short[key]
}

// losses returns sets of so many hosts, each with a host in use.
func (b *board) losses(size int, refuges []int) (sets [][]int) {
	inUse := b.where(func(host int) bool { return len(b.on[host]) > 0 })
	if size == 1 {
		return combinations(inUse, 1, len(inUse))
	}
	hosts := slices.Compact(slices.Sorted(slices.Values(slices.Concat(inUse, refuges))))
	if sets = combinations(hosts, min(size, len(hosts)), mostLosses+1); len(sets) <= mostLosses {
		return sets
	}
	sets = nil
	fullest := b.tightestFirst(slices.Clone(inUse))
	for _, host := range inUse {
		for _, worst := range [][]int{refuges, fullest} {
			set := []int{host}
			for _, other := range worst {
				if other != host && b.settings[other] == b.settings[host] {
					if set = append(set, other); len(set) == size {
						break
					}
				}
			}
			sets = append(sets, set)
		}
	}
	return sets
}

// combinations returns the first sets of that size, up to so many.
func combinations(items []int, size, most int) (sets [][]int) {
	if size == 0 {
		return [][]int{nil}
	}
	for i := 0; i+size <= len(items) && len(sets) < most; i++ {
		for _, rest := range combinations(items[i+1:], size-1, most-len(sets)) {
			sets = append(sets, append([]int{items[i]}, rest...))
		}
	}
	return sets
}

// keepSpare takes back emptyings, each time the last that could have helped, until the spare is kept.
func (b *board) keepSpare(done []emptying, s *spare) []emptying {
	for s != nil && len(done) > 0 {
		after := b.asCloud().newBoard(evacuating)
		wanting := s.wanting(after, after.refuges(after.openAndInUse))
		if wanting == nil {
			break
		}
		g := after.guestOf(wanting)
		helpful := len(done) - 1
		for i, e := range slices.Backward(done) {
			if after.rejects(g, e.host, after.Hosts[e.host]) == "" {
				helpful = i
				break
			}
		}
		done = b.withhold(done, helpful)
	}
	return done
}

// withhold takes back one emptying, and those after it that depend on it.
func (b *board) withhold(done []emptying, which int) []emptying {
	mark := len(b.trail)
	for _, e := range done[which:] {
		mark, b.out[e.host] = mark-len(e.steps), false
	}
	b.undo(mark)
	kept := done[:which]
	for _, e := range done[which+1:] {
		if mark = len(b.trail); b.redo(e.steps) && len(b.on[e.host]) == 0 {
			kept, b.out[e.host] = append(kept, e), true
		} else {
			b.undo(mark)
		}
	}
	return kept
}

func (b *board) asCloud() *Cloud {
	c := *b.Cloud
	c.Hosts, c.Pools = b.Hosts, b.Pools
	return &c
}

func (b *board) guestOf(wanted *Guest) *guest {
	return b.guests[slices.IndexFunc(b.guests, func(g *guest) bool { return g.Guest == wanted })]
}
