package amqp

import (
	"context"
	"errors"
	"fmt"

	rabbit "github.com/rabbitmq/amqp091-go"
)

var errNoConsumer = errors.New("the broker no longer shows the subscription")

// A consumer stays subscribed to one queue.
type consumer struct {
	bus        *Bus
	queue      queue
	vital      bool // Consuming speaks of it
	subscribed func()
	// receive acknowledges the delivery, or leaves it for another consumer.
	receive func(rabbit.Delivery)

	nextOffset int64 // in a stream; 0 until a message has come
}

// run declares and subscribes again after every loss, until ctx ends. It gives
// up only if the broker refuses the first subscription: waiting cures neither
// wrong settings nor missing rights.
func (c *consumer) run(ctx context.Context) error {
	c.report(false)
	defer c.bus.subscriptions.remove(c)
	pauses := outagePauses()
	for failures, first := 0, true; ; failures++ {
		conn, err := c.bus.listening.get(ctx)
		if err != nil {
			return err
		}
		ch, deliveries, err := c.subscribe(conn)
		if first && isFinal(err) {
			return err
		}
		if err == nil {
			failures, first = 0, false
			pauses.Reset()
			c.report(true)
			c.subscribed()
			err = c.drain(ctx, conn, deliveries)
			c.report(false)
			c.leave(conn, ch, ctx.Err() != nil)
		}
		if ctx.Err() == nil && !conn.IsClosed() && worthLogging(failures) {
			c.bus.log.Warnf("Not consuming from queue %s; trying again: %v", c.queue.name, err)
		}
		if !sleep(ctx, pauses.NextBackOff()) {
			return context.Cause(ctx)
		}
	}
}

func (c *consumer) report(subscribed bool) {
	if c.vital {
		c.bus.subscriptions.set(c, subscribed)
	}
}

func (c *consumer) subscribe(conn *connection) (*rabbit.Channel, <-chan rabbit.Delivery, error) {
	defer conn.watch().Stop()
	if err := c.queue.declare(conn); err != nil {
		return nil, nil, err
	}
	ch, err := conn.Channel()
	if err != nil {
		return nil, nil, err
	}
	if err := ch.Qos(c.bus.config.Prefetch, 0, false); err != nil {
		return nil, nil, err
	}
	deliveries, err := ch.Consume(c.queue.name, "", false, false, false, false, c.arguments())
	if err != nil {
		return nil, nil, fmt.Errorf("consume from queue %s: %w", c.queue.name, err)
	}
	if c.needsKeeper() {
		// This queue keeps the exchange now, and a keeper on a dead node would fail every cast.
		_ = conn.withChannel(func(ch *rabbit.Channel) error {
			_, err := ch.QueueDelete(c.bus.config.keeperOf(c.queue.exchange).name, false, false, false)
			return err
		})
	}
	return ch, deliveries, nil
}

func (c *consumer) arguments() rabbit.Table {
	switch {
	case c.queue.stream && c.nextOffset > 0:
		return rabbit.Table{"x-stream-offset": c.nextOffset}
	case c.queue.stream:
		// Python starts at "last", which replays casts from before it started.
		return rabbit.Table{"x-stream-offset": "next"}
	case c.bus.config.CancelOnFailover:
		return rabbit.Table{"x-cancel-on-ha-failover": true}
	}
	return nil
}

// drain returns why it stopped.
func (c *consumer) drain(ctx context.Context, conn *connection, deliveries <-chan rabbit.Delivery) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(c.awaitSilentLoss(ctx, conn)) }()
	for ctx.Err() == nil {
		select {
		case d, ok := <-deliveries:
			if !ok {
				return errors.New("the broker ended the subscription")
			}
			if offset, ok := d.Headers["x-stream-offset"].(int64); ok {
				c.nextOffset = offset + 1
			}
			c.receive(d)
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// awaitSilentLoss returns when the queue has had no consumer twice running. The broker says nothing
// if a classic queue is replaced while its node is cut off, or by two processes at once.
func (c *consumer) awaitSilentLoss(ctx context.Context, conn *connection) error {
	for misses := 0; misses < 2 && sleep(ctx, checkInterval); misses++ {
		answer, cancel := context.WithTimeout(ctx, checkInterval)
		err := await(answer, func() error {
			return conn.withChannel(func(ch *rabbit.Channel) error {
				found, err := ch.QueueDeclarePassive(c.queue.name, false, false, false, false, nil)
				if err == nil && found.Consumers == 0 && !c.queue.stream { // a stream does not count its readers
					return errNoConsumer
				}
				return err
			})
		})
		if cancel(); err == nil {
			misses = -1
		}
	}
	return errNoConsumer
}

func (c *consumer) needsKeeper() bool {
	return c.queue.private && c.queue.exchange.autoDelete && !c.queue.autoDelete
}

// leave closes the channel, which hands unacknowledged messages back.
func (c *consumer) leave(conn *connection, ch *rabbit.Channel, forGood bool) {
	defer conn.watch().Stop()
	if forGood && c.queue.private {
		if c.needsKeeper() {
			_ = c.bus.config.keeperOf(c.queue.exchange).declare(conn) // or the exchange goes, as under Python
		}
		_, _ = ch.QueueDelete(c.queue.name, false, false, false) // or it expires
	}
	_ = ch.Close()
}
