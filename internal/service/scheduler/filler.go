package scheduler

import (
	"context"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/object"
)

// Filler returns a function that says how many more servers like the draft's each of some hosts could take.
func (s *Service) Filler(ctx context.Context, draft *object.Draft) (func([]*model.Host) ([]decide.Filled, error), error) {
	t, err := s.draftTask(draft)
	if err != nil {
		return nil, err
	}
	in, err := s.placer.Input(ctx, &t.job, true)
	return func(hosts []*model.Host) ([]decide.Filled, error) {
		in.Hosts = hosts
		return t.rules.Pipeline.Fill(in)
	}, err
}
