// Package dag is the policy for the tasks of a workflow. It puts a task on a
// fast and reliable host near its inputs, and a backup away from its primary.
package dag

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/policy"
	"nova-crossfill/internal/core/policy/timeline"
)

// Options are the operator's settings.
type Options struct {
	Network timeline.Network
	// WithinSite joins two hosts of one site.
	WithinSite timeline.Link
	// Slack is how much later than the earliest a more reliable host may
	// finish, as a share of the task's mean run time.
	Slack float64
	// FailuresPerHour is for the hosts whose aggregates give no rate.
	FailuresPerHour     float64
	LinkFailuresPerHour float64
}

// New returns the policy.
func New(o Options) policy.Policy {
	return func(req *model.Request, cloud model.State, now time.Time) (policy.Steer, error) {
		primary, primaryErr := readPrimary(req.Hints)
		partners := partnerHosts(req, primary)
		if req.Move {
			return moveSteer(partners), nil
		}
		job, jobErr := timeline.ReadJob(req.Hints, req.Demand)
		inputs, inputsErr := readInputs(req.Hints)
		if err := errors.Join(jobErr, inputsErr, primaryErr); err != nil {
			return nil, err
		}
		ledger := timeline.NewLedger(req, cloud.Hosts, now, &o.Network, o.arrival)
		s := &steering{
			Options:  &o,
			job:      job,
			ledger:   ledger,
			delivery: o.deliveries(ledger, inputs),
			failures: model.Memo(func(m *model.Membership) float64 { return timeline.FailuresPerHour(m, o.FailuresPerHour) }),
			partners: partners,
			forcing:  forceSet(ledger, req.Group, primary),
		}
		return s.steer, nil
	}
}

// moveSteer keeps the weighers' order, but for a partner's host, which is the last resort.
func moveSteer(partners hostSet) policy.Steer {
	if len(partners) == 0 {
		return nil
	}
	return func(turn policy.Turn) []model.Weighed {
		if apart := partners.without(turn.Ranked); len(apart) > 0 {
			return apart
		}
		return turn.Ranked
	}
}

// steering places the servers of one request.
type steering struct {
	*Options
	job      timeline.Job
	ledger   *timeline.Ledger
	delivery func(*timeline.Host) delivery
	failures func(*model.Membership) float64
	// A server never boots on a host of partners, and on one of forcing only if it must.
	partners, forcing hostSet
}

// candidate is a host, and how the task would fare on it.
type candidate struct {
	model.Weighed
	end float64
	// risk is the paper's reliability cost: the failures expected during the run and its transfers.
	risk float64
}

func (s *steering) steer(turn policy.Turn) []model.Weighed {
	s.ledger.CatchUp(turn.Earlier, s.job, func(host *timeline.Host) float64 { return s.delivery(host).arrives })
	ranked := s.partners.without(turn.Ranked)
	if safe := s.forcing.without(ranked); len(safe) > 0 {
		ranked = safe
	}
	leading := ranked[:model.Leading(ranked)]

	candidates := make([]candidate, len(leading))
	earliest, meanRun := math.Inf(1), 0.0
	for i, entry := range leading {
		host := s.ledger.Host(entry.Host)
		data := s.delivery(host)
		start, end := host.Estimate(s.job, data.arrives)
		risk := s.failures(entry.Host.Aggregates)*rounded(end-start) + s.LinkFailuresPerHour*rounded(data.inTransit)
		candidates[i] = candidate{entry, rounded(end), risk / time.Hour.Seconds()}
		earliest = min(earliest, candidates[i].end)
		meanRun += s.job.Work / host.Speed / float64(len(leading))
	}

	// The hosts that finish in time go by risk, and the late ones by how late they are.
	deadline := earliest + s.Slack*meanRun
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(
			cmp.Compare(max(a.end, deadline), max(b.end, deadline)),
			cmp.Compare(a.risk, b.risk),
			cmp.Compare(a.end, b.end),
		)
	})
	for i, c := range candidates {
		ranked[i] = c.Weighed
	}
	return ranked
}

// rounded drops the last bits of a time, which would otherwise split a tie.
func rounded(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }
