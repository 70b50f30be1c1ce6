package amqp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sirupsen/logrus"
)

const (
	replyRetryDelay = 250 * time.Millisecond
	// The caller's clock has run since it sent, for a time that we cannot know,
	// so the first heartbeat goes early.
	firstHeartbeat = time.Second
)

var errGone = errors.New("the caller has heard nothing for longer than it waits")

// A caller is the sender of one message, as the server sees it.
type caller struct {
	bus       *Bus
	context   Context
	id, queue string
	timeout   time.Duration

	mu    sync.Mutex
	heard time.Time // the latest that it may have had a sign of life
}

func (b *Bus) newCaller(m *wireRequest) *caller {
	c := &caller{bus: b, context: m.unpack(), heard: time.Now()}
	if m.CallID != "" && m.ReplyTo != "" && len(m.ReplyTo) <= maxQueueName {
		c.id, c.queue = m.CallID, m.ReplyTo
		if m.Timeout > 0 {
			c.timeout = time.Duration(max(0.1, min(m.Timeout, 1e6)) * float64(time.Second))
		}
	}
	return c
}

func (c *caller) log() logrus.FieldLogger { return c.bus.log.WithField("context", c.context) }

// waits is false for a cast.
func (c *caller) waits() bool { return c.id != "" }

func (c *caller) givesUpAt() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.heard.Add(c.timeout)
}

func (c *caller) hasGone() bool { return c.timeout > 0 && time.Now().After(c.givesUpAt()) }

func (c *caller) parcel(body []byte) parcel {
	return parcel{to: queue{key: c.queue}, body: body, mandatory: true}
}

func (c *caller) reply(result any, failure error) ([]byte, error) {
	if !c.waits() {
		return nil, nil
	}
	m := wireReply[any]{Result: result, Ending: true, CallID: c.id, UniqueID: newID()}
	if failure != nil {
		m.Result, m.Failure = nil, new(encodeFailure(failure))
	}
	return encode(m)
}

// refuse answers a message that reaches no handler. It tries only once, so that
// rubbish cannot hold up good messages.
func (c *caller) refuse(reason error) {
	c.log().Warnf("Refused a message: %v", reason)
	if body, _ := c.reply(nil, reason); body != nil {
		ctx, cancel := context.WithTimeout(c.bus.life, stallTimeout)
		defer cancel()
		_ = c.bus.publisher.try(ctx, c.parcel(body))
	}
}

func (c *caller) startHeartbeats() (stop func()) {
	if c.timeout == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(c.bus.life)
	timer := time.AfterFunc(min(firstHeartbeat, c.timeout/2), func() {
		for !c.hasGone() && sleep(ctx, c.heartbeat(ctx)) {
			continue
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}

// heartbeat returns the time until the next one.
func (c *caller) heartbeat(ctx context.Context) time.Duration {
	ctx, cancel := context.WithDeadline(ctx, c.givesUpAt())
	defer cancel()
	body, _ := encode(wireReply[any]{CallID: c.id, UniqueID: newID()})
	sent := time.Now()
	if err := c.bus.publisher.try(ctx, c.parcel(body)); err != nil {
		return min(time.Second, c.timeout/10)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.heard = time.Now()
	return c.timeout/2 - time.Since(sent)
}

// deliver sends the reply until the caller's queue has it. The error is
// errUnconfirmed if any try may have got through.
func (c *caller) deliver(body []byte) error {
	if !c.waits() {
		return nil
	}
	patience := c.bus.config.ReplyRetry
	ctx, cancel := context.WithTimeout(c.bus.life, patience)
	defer cancel()
	if c.timeout > 0 {
		ctx, cancel = context.WithDeadlineCause(ctx, c.givesUpAt(), errGone)
		defer cancel()
	}
	var err error
	unsure := false
	_ = retry(ctx, backoff.NewConstantBackOff(replyRetryDelay), func() error {
		if err != nil && endsSoon(ctx) {
			return backoff.Permanent(err)
		}
		err = c.bus.publisher.try(ctx, c.parcel(body))
		unsure = unsure || errors.Is(err, errUnconfirmed)
		if isFinal(err) || errors.Is(err, errNoQueue) && c.bus.missing.since(c.queue, patience) >= patience {
			return backoff.Permanent(err)
		}
		return err
	})
	if err == nil {
		c.bus.missing.found(c.queue)
		return nil
	}
	if unsure && !errors.Is(err, errUnconfirmed) {
		err = fmt.Errorf("%w, and then: %w", errUnconfirmed, err)
	}
	c.log().Errorf("Gave up on the reply to call %.40s, for queue %s: %v", c.id, c.queue, err)
	return err
}

// endsSoon keeps a retry from being cut short, which would turn a reply that is
// known to be undelivered into one that might have arrived.
func endsSoon(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline) < replyRetryDelay
}

// missingQueues lets the replies to a caller that has left share one wait.
type missingQueues struct {
	mu    sync.Mutex
	first map[string]time.Time
}

// since returns how long the queue has been missing. After twice the patience
// the count starts again.
func (m *missingQueues) since(queue string, patience time.Duration) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	stale := func(_ string, first time.Time) bool { return time.Since(first) > 2*patience }
	if first, ok := m.first[queue]; ok && !stale(queue, first) {
		return time.Since(first)
	}
	if m.first == nil {
		m.first = map[string]time.Time{}
	}
	maps.DeleteFunc(m.first, stale)
	m.first[queue] = time.Now()
	return 0
}

func (m *missingQueues) found(queue string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.first, queue)
}

// survives runs f and turns a panic into a log entry.
func (c *caller) survives(method string, f func()) (ok bool) {
	defer func() {
		if !ok {
			c.log().Errorf("Panic in %s: %v\n%s", method, recover(), debug.Stack())
		}
	}()
	f()
	return true
}
