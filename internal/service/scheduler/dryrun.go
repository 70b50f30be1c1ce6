package scheduler

import (
	"context"
	"errors"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/service/explain"
	"nova-crossfill/internal/service/placer"
)

func (s *Service) draftTask(draft *object.Draft) (*task, error) {
	t := s.newTask(&amqp.Request{})
	spec, err := draft.Spec(t.rules.Release)
	if err != nil {
		return nil, err
	}
	return t, t.take(spec, nil)
}

// Try decides a boot as a real call would, and claims nothing. A refusal is no error.
func (s *Service) Try(ctx context.Context, draft *object.Draft) (*explain.Record, error) {
	t, err := s.draftTask(draft)
	if err == nil {
		err = t.run(ctx)
	}
	if _, refused := errors.AsType[*placer.Refusal](err); err != nil && !refused {
		return nil, err
	}
	return t.record(err), nil
}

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
