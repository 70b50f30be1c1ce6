package moves

import (
	"slices"

	"nova-crossfill/internal/core/model"
)

// keepSpare takes back emptyings, each time the last that could have helped, until the spare is kept.
func (b *board) keepSpare(done []emptying, s *spare) []emptying {
	all := len(done)
	for s != nil && len(done) > 0 {
		which, lacks := b.toWithhold(done, s)
		if !lacks {
			break
		}
		done = b.withhold(done, which)
	}
	if len(done) < all {
		// The trail has the moves that were taken back, there and back again.
		b.undo(0)
		for _, e := range done {
			b.replay(e.steps)
		}
	}
	return done
}

func (b *board) toWithhold(done []emptying, s *spare) (which int, lacks bool) {
	defer b.pursue(b.pursue(evacuating))
	w := s.wanting(b, b.openAndInUse)
	if w == nil {
		return 0, false
	}
	latestFirst := hostsFreedBy(done)
	slices.Reverse(latestFirst)
	return len(done) - 1 - max(0, slices.Index(latestFirst, b.remedy(w, latestFirst))), true
}

// withhold takes back one emptying, and those after it that cannot do without it.
func (b *board) withhold(done []emptying, which int) []emptying {
	kept, affected := b.affectedBy(done, which)
	for _, e := range slices.Backward(affected) {
		for _, s := range slices.Backward(e.steps) {
			b.shift(s.guest, s.from, s.before)
		}
	}
	for _, e := range affected[1:] {
		if mark := len(b.trail); b.redo(e.steps) && len(b.on[e.host]) == 0 {
			kept = append(kept, emptying{e.host, slices.Clone(b.trail[mark:])})
		} else {
			b.undo(mark)
		}
	}
	return kept
}

// affectedBy parts an emptying, and the later ones that share a host or a group with it or each other, from the rest.
func (b *board) affectedBy(done []emptying, which int) (rest, affected []emptying) {
	hosts, groups := map[int]bool{}, map[*model.Group]bool{}
	// Through a site's rule or a pool, any move can bear on any other.
	tangled := b.Site != nil || len(b.Pools) > 0
	touches := func(s step) bool { return tangled || hosts[s.from] || hosts[s.to] || groups[s.guest.Group] }
	rest = slices.Clone(done[:which])
	for i, e := range done[which:] {
		if i > 0 && !slices.ContainsFunc(e.steps, touches) {
			rest = append(rest, e)
			continue
		}
		affected = append(affected, e)
		for _, s := range e.steps {
			hosts[s.from], hosts[s.to] = true, true
			if s.guest.Group != nil {
				groups[s.guest.Group] = true
			}
		}
	}
	return rest, affected
}
