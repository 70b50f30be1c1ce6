package crossfill

import "math"

// imbalanceWeight was chosen on fleets of mixed shapes. Less opens more hosts
// early on, and more strands as much in the end as it saves.
const imbalanceWeight = 3

// Score says how well one VM suits a host that has room for it: the lower the
// better, from -3 to 4. Its two parts take each dimension as a share of the host's limit.
//
// The first is the Euclidean distance between what is free and what the VM
// asks for, scaled so that it is at most 1. The second is three times the growth
// of the gap between the host's two scarcest dimensions. That gap is what
// will be stranded when the scarcer runs out.
//
// A dimension counts only if the VM asks for some and the host has a limit.
// MaxUnit plays no part. Score does not allocate.
func Score(host Host, vm Vector) float64 {
	type free struct{ before, after float64 }
	var squares, dims float64
	scarcest, next := free{after: 2}, free{after: 2}
	for d, amount := range vm[:min(len(vm), len(host.Limit))] {
		limit := host.Limit[d]
		if amount == 0 || limit == 0 {
			continue
		}
		room := limit
		if d < len(host.Used) {
			room = max(0, limit-host.Used[d])
		}
		f := free{float64(room) / float64(limit), float64(max(0, room-amount)) / float64(limit)}
		// The conversion stops Go from fusing two roundings into one on some processors.
		squares += float64(f.after * f.after)
		dims++
		if f.after < scarcest.after {
			scarcest, next = f, scarcest
		} else if f.after < next.after {
			next = f
		}
	}
	if dims < 2 {
		return math.Sqrt(squares)
	}
	growth := (next.after - scarcest.after) - math.Abs(next.before-scarcest.before)
	return math.Sqrt(squares/dims) + float64(imbalanceWeight*growth)
}
