package scheduler

import (
	"context"
	"errors"
	"time"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/decide"
	"nova-crossfill/internal/explain"
	"nova-crossfill/internal/model"
	"nova-crossfill/internal/nova/object"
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

// Fill says how many more servers like the draft's each host could take.
func (s *Service) Fill(ctx context.Context, draft *object.Draft) ([]decide.Filled, error) {
	t, err := s.draftTask(draft)
	if err != nil {
		return nil, err
	}
	in, err := t.survey(ctx)
	if err != nil {
		return nil, err
	}
	return t.rules.Pipeline.Fill(in)
}

// survey gathers all that a decision over every host needs, with no candidate left to ask for.
func (t *task) survey(ctx context.Context) (decide.Input, error) {
	err := t.prepare(ctx)
	if err == nil && t.req.Group != nil {
		err = t.readMembers(ctx)
	}
	s := &search{task: t}
	if err == nil && t.needsCandidates() {
		err = s.askPlacement(ctx)
	}
	if err != nil {
		return decide.Input{}, err
	}
	if s.offers != nil && s.offers.Partial {
		in := decide.Input{Request: t.req, Hosts: t.fleet.Hosts(), Offers: s.offers.current(), Now: time.Now()}
		passing, err := t.rules.Pipeline.Passing(in)
		if err != nil {
			return in, err
		}
		for _, entry := range passing {
			if err := s.askAbout(ctx, []model.Pick{{Choice: model.Choice{Host: entry.Host}}}); err != nil {
				return in, err
			}
		}
		s.offers.Partial = false
	}
	return decide.Input{Request: t.req, Hosts: t.fleet.Hosts(), Offers: s.offers.current(), Now: time.Now()}, nil
}
