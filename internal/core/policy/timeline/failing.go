package timeline

import "nova-crossfill/internal/core/model"

// heavyPenalty is more than ordinary weights differ by, and a thousandth of
// what a fresh failed build costs by default.
const heavyPenalty = 1000

// SplitFailing sets apart the hosts that the weighers shun for a failed build.
// Such a host stays idle, so by its forecast alone it would draw every job.
// ranked is best first, and both results keep its order.
func SplitFailing(ranked []model.Weighed) (sound, failing []model.Weighed) {
	sound = make([]model.Weighed, 0, len(ranked))
	for _, entry := range ranked {
		if entry.Host.Load.FailedBuilds > 0 && entry.Weight < ranked[0].Weight-heavyPenalty {
			failing = append(failing, entry)
		} else {
			sound = append(sound, entry)
		}
	}
	return sound, failing
}
