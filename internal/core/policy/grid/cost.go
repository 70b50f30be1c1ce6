package grid

import (
	"math"

	"nova-crossfill/internal/core/policy/timeline"
)

// Job is a job and the data that travel with it.
type Job struct {
	timeline.Job
	InputMB  float64
	OutputMB float64
}

// Benefit returns the share of the local cost that moving saves.
func Benefit(local, remote float64) float64 {
	if local <= 0 {
		return 0
	}
	return (local - remote) / local
}

// Place is a host on which a job could run.
type Place struct {
	Host *timeline.Host
	// Link joins the host's site to the job's origin.
	Link     timeline.Link
	AtOrigin bool
	// Cost is the time until the job's output is back at its origin. Choose sets it.
	Cost float64
}

// Ready returns when the input of a job that is sent now is at the place.
func (p *Place) Ready(job Job, now float64) float64 {
	return now + p.Link.Transfer(job.InputMB)
}

// Choose prices each place for a job that is submitted now, and returns the
// index of the best. That is the origin's cheapest, unless another place saves
// more than the threshold. Ties go to the lower index.
func Choose(job Job, now float64, places []Place, threshold float64) int {
	var cheapest, home int
	least, leastAtHome := math.Inf(1), math.Inf(1)
	for i := range places {
		p := &places[i]
		_, end := p.Host.Estimate(job.Job, p.Ready(job, now))
		p.Cost = end - now + p.Link.Transfer(job.OutputMB)
		if p.Cost < least {
			cheapest, least = i, p.Cost
		}
		if p.AtOrigin && p.Cost < leastAtHome {
			home, leastAtHome = i, p.Cost
		}
	}
	if math.IsInf(leastAtHome, 1) || Benefit(leastAtHome, least) > threshold {
		return cheapest
	}
	return home
}
