package scheduler

import (
	"context"
	"errors"

	"nova-crossfill/amqp"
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
