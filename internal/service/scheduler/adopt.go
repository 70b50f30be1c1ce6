package scheduler

import (
	"context"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/placement"
)

// adopt deals with servers that turn out to have allocations. A server that has
// been placed before keeps them beside the new ones, as under stock, and the
// request goes on. On a first boot the broker has delivered the call twice,
// and adopt gives the answer that the other delivery got.
func (t *task) adopt(ctx context.Context) (answered bool, err error) {
	mappings, err := t.DB.Mappings(ctx, t.instances[:1])
	if t.adds = mappings[t.instances[0]].Cell != ""; err != nil || t.adds {
		return false, err
	}
	picks := make([]model.Pick, len(t.instances))
	for i, instance := range t.instances {
		holding, err := t.Placement.Holding(ctx, instance)
		if err != nil {
			return false, err
		}
		for provider := range holding {
			// Placement does not keep which provider serves which group, so only a claim on the host alone can be rebuilt.
			if host := t.fleet.Host(provider); host != nil && len(holding) == 1 && len(t.req.Query.Groups) == 1 {
				candidate := &model.Candidate{Allocations: holding, Mappings: map[string][]string{t.req.Query.Groups[0].Suffix: {provider}}}
				picks[i] = model.Pick{Instance: instance, Choice: model.Choice{
					Host: host, Candidate: candidate, Limits: t.rules.Pipeline.Filters.Limits(t.req, host),
				}}
			}
		}
		if picks[i].Host == nil {
			return false, placement.ErrAlreadyHeld
		}
	}
	t.decision = model.Decision{Picks: picks, Explanation: model.Explanation{DecidedBy: "an earlier delivery of the same call"}}
	return true, nil
}
