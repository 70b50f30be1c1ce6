package scheduler

import (
	"context"
	"errors"
	"time"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/service/explain"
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
	if _, refused := errors.AsType[*refusal](err); err != nil && !refused {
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
	found, err := t.survey(ctx)
	if err == nil && found.offers != nil {
		err = found.askForSpare(ctx)
	}
	if err != nil {
		return nil, err
	}
	return func(hosts []*model.Host) ([]decide.Filled, error) {
		in := found.input()
		in.Hosts = hosts
		return t.rules.Pipeline.Fill(in)
	}, nil
}

// survey gathers all that a decision over every host needs, with no candidate left to ask for.
func (t *task) survey(ctx context.Context) (*search, error) {
	err := t.prepare(ctx)
	if err == nil && t.req.Group != nil {
		err = t.readMembers(ctx)
	}
	s := &search{task: t}
	if err == nil && t.needsCandidates() {
		err = s.askPlacement(ctx)
	}
	if err != nil || s.offers == nil || !s.offers.Partial {
		return s, err
	}
	passing, err := t.rules.Pipeline.Passing(s.input())
	for i := 0; err == nil && i < len(passing); i++ {
		err = s.askAbout(ctx, []model.Pick{{Choice: model.Choice{Host: passing[i].Host}}})
	}
	s.offers.Partial = false
	return s, err
}

func (s *search) input() decide.Input {
	return decide.Input{Request: s.req, Hosts: s.fleet.Hosts(), Offers: s.offers.current(), Now: time.Now()}
}
