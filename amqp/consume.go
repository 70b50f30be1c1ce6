package amqp

import (
	"context"
	"errors"
	"fmt"

	rabbit "github.com/rabbitmq/amqp091-go"
)

// A consumer stays subscribed to one queue.
type consumer struct {
	bus        *Bus
	queue      queue
	subscribed func()
	// receive acknowledges the delivery, or leaves it for another consumer.
	receive func(rabbit.Delivery)

	nextOffset int64 // in a stream; 0 until a message has come
}

// run declares and subscribes again after every loss, until ctx ends. It gives
// up only if the broker refuses the first subscription: waiting cures neither
// wrong settings nor missing rights.
func (c *consumer) run(ctx context.Context) error {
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
			c.subscribed()
			c.drain(ctx, deliveries)
			c.leave(conn, ch, ctx.Err() != nil)
			err = errors.New("the broker ended the subscription")
		}
		if ctx.Err() == nil && !conn.IsClosed() && worthLogging(failures) {
			c.bus.log.Warnf("Not consuming from queue %s; trying again: %v", c.queue.name, err)
		}
		if !sleep(ctx, retryDelay(failures)) {
			return context.Cause(ctx)
		}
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

func (c *consumer) drain(ctx context.Context, deliveries <-chan rabbit.Delivery) {
	for ctx.Err() == nil {
		select {
		case d, ok := <-deliveries:
			if !ok {
				return
			}
			if offset, ok := d.Headers["x-stream-offset"].(int64); ok {
				c.nextOffset = offset + 1
			}
			c.receive(d)
		case <-ctx.Done():
		}
	}
}

// leave closes the channel, which hands unacknowledged messages back.
func (c *consumer) leave(conn *connection, ch *rabbit.Channel, forGood bool) {
	defer conn.watch().Stop()
	if forGood && c.queue.private {
		if c.queue.exchange.autoDelete && !c.queue.exclusive {
			_ = c.bus.config.keeperOf(c.queue.exchange).declare(conn) // or the exchange goes, as under Python
		}
		_, _ = ch.QueueDelete(c.queue.name, false, false, false) // or it expires
	}
	_ = ch.Close()
}
