package amqp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// longestCall is nova's long_rpc_timeout.
const longestCall = 30 * time.Minute

// A Message is a call or a cast to send.
type Message struct {
	Topic     string
	Server    string // one host's queue, if set
	Fanout    bool   // a cast to every server of the topic
	Namespace string
	Version   string
	Method    string
	Args      any // marshals to a JSON object, or nil
	Context   Context
	// Timeout is the longest silence that a call bears; 60 s if 0. Each heartbeat
	// from the server starts it again. The context limits the whole call.
	Timeout time.Duration
}

// Call sends m, waits for the reply, and unmarshals it into result unless that
// is nil. The server's own error comes back as a [*Failure], and a silence as
// [context.DeadlineExceeded].
func (b *Bus) Call(ctx context.Context, m Message, result any) error {
	if m.Fanout {
		return errors.New("a call cannot be a fanout; use Cast")
	}
	timeout := cmp.Or(m.Timeout, time.Minute)
	ctx, cancel := b.untilClosed(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("no reply for %v: %w", timeout, context.DeadlineExceeded)) })
	defer silence.Stop()

	reply, err := b.call(ctx, m, timeout, func() { silence.Reset(timeout) })
	switch {
	case err != nil:
		return fmt.Errorf("call %s on %s: %w", m.Method, m.key(), err)
	case reply.Failure != nil:
		return decodeFailure(*reply.Failure)
	case result == nil || reply.Result == nil:
		return nil
	}
	return json.Unmarshal(reply.Result, result)
}

func (b *Bus) call(ctx context.Context, m Message, timeout time.Duration, heartbeat func()) (*rawReply, error) {
	replyTo, err := b.inbox.open(ctx, b)
	if err != nil {
		return nil, err
	}
	id := newID()
	p, err := b.parcel(m, wireRequest{CallID: id, ReplyTo: replyTo, Timeout: timeout.Seconds()})
	if err != nil {
		return nil, err
	}
	lifetime := longestCall
	if deadline, ok := ctx.Deadline(); ok {
		lifetime = time.Until(deadline)
	}
	p.mandatory, p.expiration = true, strconv.FormatInt(max(lifetime.Milliseconds(), 1), 10)

	replies := make(chan *rawReply, 1)
	b.inbox.waiting.Store(id, waiter(func(reply *rawReply) {
		if !reply.Ending && reply.Failure == nil {
			heartbeat()
			return
		}
		select {
		case replies <- reply:
		default: // a second copy
		}
	}))
	defer b.inbox.waiting.Delete(id)
	if err := b.publisher.send(ctx, p); err != nil {
		return nil, err
	}
	select {
	case reply := <-replies:
		return reply, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Cast sends m, and returns when the broker has it.
func (b *Bus) Cast(ctx context.Context, m Message) error {
	p, err := b.parcel(m, wireRequest{})
	if err == nil {
		err = b.publisher.send(ctx, p)
	}
	if err != nil {
		return fmt.Errorf("cast %s on %s: %w", m.Method, m.key(), err)
	}
	return nil
}

func (m Message) key() string {
	if m.Server == "" {
		return m.Topic
	}
	return m.Topic + "." + m.Server
}

func (b *Bus) parcel(m Message, w wireRequest) (parcel, error) {
	w.Method, w.Namespace, w.Version, w.Args = m.Method, m.Namespace, m.Version, []byte("{}")
	w.UniqueID, w.wireContext = newID(), packContext(m.Context)
	var err error
	if m.Args != nil {
		if w.Args, err = json.Marshal(m.Args); err != nil {
			return parcel{}, err
		}
	}
	p := parcel{to: queue{exchange: b.config.topicExchange(), key: m.key()}}
	if m.Fanout {
		p.to.exchange = b.config.fanoutExchange(m.Topic)
	}
	p.body, err = encode(w)
	return p, err
}
