package amqp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	rabbit "github.com/rabbitmq/amqp091-go"
)

func (b *Bus) listen(ctx context.Context, c *consumer, ready func(), receive func(rabbit.Delivery)) error {
	open, cancel := b.untilClosed(ctx)
	defer cancel(nil)
	c.bus, c.subscribed = b, sync.OnceFunc(ready)
	c.receive = func(d rabbit.Delivery) {
		if d.Ack(false) == nil {
			receive(d)
		}
	}
	if err := c.run(open); ctx.Err() == nil {
		return err
	}
	return nil
}

// Overhear passes hear a copy of each message for the topic's shared queue,
// until ctx ends. It takes nothing from the topic's servers, and never replies.
func (b *Bus) Overhear(ctx context.Context, topic string, ready func(), hear func(*Request)) error {
	q := b.config.fleetingQueue(topic+"_overheard_"+newID()).boundTo(b.config.topicExchange(), topic)
	return b.listen(ctx, &consumer{queue: q, vital: true}, ready, func(d rabbit.Delivery) {
		if m, err := decodeRequest(d); err == nil {
			caller := b.newCaller(m)
			caller.survives(m.Method, func() { hear(&Request{Method: m.Method, Args: m.Args, Context: caller.context}) })
		}
	})
}

// AnswerSurveys serves the calls that Survey sends to the topic, one at a time, until ctx ends.
func (b *Bus) AnswerSurveys(ctx context.Context, topic string, endpoints []Endpoint, ready func()) error {
	s := &server{bus: b, service: Service{Topic: topic, Endpoints: endpoints}}
	q := b.config.fleetingQueue(topic+"_surveyed_"+newID()).boundTo(b.config.fanoutExchange(topic), topic)
	return b.listen(ctx, &consumer{queue: q}, ready, func(d rabbit.Delivery) { s.handle(d, true) })
}

// Survey calls every server that answers surveys on m's topic, and returns the
// results that have come when m's Timeout is up. It returns at once if there is no such server,
// and fails if ctx ends before it could ask.
func (b *Bus) Survey(ctx context.Context, m Message) ([]json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		results []json.RawMessage
		failed  error
		asking  sync.WaitGroup
		asked   bool
		askErr  error
	)
	replies := b.config.fleetingQueue("reply_" + newID())
	ask := func() {
		defer cancel()
		m.Fanout = true
		p, err := b.parcel(m, wireRequest{CallID: newID(), ReplyTo: replies.name, Timeout: m.Timeout.Seconds()})
		if p.mandatory = true; err == nil {
			err = b.publisher.send(ctx, p)
		}
		if err == nil {
			sleep(ctx, m.Timeout)
		} else if !errors.Is(err, errNoQueue) {
			askErr = err
		}
	}
	start := func() {
		asked = true
		asking.Go(ask)
	}
	err := b.listen(ctx, &consumer{queue: replies}, start, func(d rabbit.Delivery) {
		var reply rawReply
		if err := decode(d.Body, compressionOf(d), &reply); err != nil {
			failed = err
		} else if reply.Failure != nil {
			failed = decodeFailure(*reply.Failure)
		} else if reply.Ending {
			results = append(results, reply.Result)
		}
	})
	if err == nil && !asked {
		err = fmt.Errorf("no answer from the message broker: %w", context.Cause(ctx))
	}
	cancel()
	asking.Wait()
	if err = errors.Join(err, askErr, failed); err != nil {
		return results, fmt.Errorf("survey %s on %s: %w", m.Method, m.Topic, err)
	}
	return results, nil
}
