package scheduler

import (
	"context"
	"encoding/json"
	"time"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/service/fleet"
)

const (
	claimsTopic = "crossfill_claims"
	// News that takes longer is of no use.
	newsPatience = 2 * time.Second
)

// shareClaims tells the other crossfill processes of this one's claims, and hears of theirs, until the context ends.
func (s *Service) shareClaims(ctx context.Context) {
	go s.Fleet.Tell(ctx, func(news fleet.News) {
		ctx, cancel := context.WithTimeout(ctx, newsPatience)
		defer cancel()
		if err := s.Bus.Cast(ctx, amqp.Message{Topic: claimsTopic, Fanout: true, Method: "claims", Args: news}); err != nil {
			s.Log.Debugf("Cannot tell the other processes of a claim: %v", err)
		}
	})
	hear := func(_ context.Context, cast *amqp.Request) (any, error) {
		var news fleet.News
		err := json.Unmarshal(cast.Args, &news)
		if err == nil {
			err = s.Fleet.Hear(news)
		}
		if err != nil {
			s.Metrics.DroppedNews.Inc()
			s.Log.Debugf("Dropped a message from another process: %v", err)
		}
		return nil, nil
	}
	err := s.Bus.AnswerSurveys(ctx, claimsTopic, []amqp.Endpoint{{Methods: map[string]amqp.Handler{"claims": hear}}}, func() {})
	if err != nil {
		s.Log.Warnf("This process will not hear of the others' claims: %v", err)
	}
}
