package amqp

import (
	"fmt"
	"regexp"
	"sync/atomic"

	rabbit "github.com/rabbitmq/amqp091-go"
)

// A lockExchange is one holding of a lock in a cloud of quorum queues. Such a cloud may forbid a classic queue,
// and a quorum queue for each lock would be slow to make and would cost the broker memory for good.
//
// The exchange names its holder's lease in an argument, so the broker refuses every other declaration. It is
// bound to that lease alone, and the broker deletes it with that binding.
type lockExchange struct {
	name    string
	lease   *lease
	knocked atomic.Bool
	broken  atomic.Bool
}

var currentHolder = regexp.MustCompile(`inequivalent arg 'alternate-exchange'.* but current is '([^']+)'`)

func (b *Bus) takeLockExchange(conn *connection, name string) (holding, error) {
	defer conn.watch().Stop()
	lease, err := b.lease.get(conn)
	if err != nil {
		return nil, err
	}
	e := &lockExchange{name: lease.shorten(name), lease: lease}
	if err := lease.withChannel(e.declare); err != nil {
		return nil, err
	}
	lease.knocks.Store(e.name, &e.knocked)
	if err := e.check(); err != nil {
		e.release()
		return nil, err
	}
	return e, nil
}

// declare fails with a [*rival] if the exchange of another holding is there.
func (e *lockExchange) declare(ch *rabbit.Channel) error {
	holder := rabbit.Table{"alternate-exchange": e.lease.name}
	err := ch.ExchangeDeclare(e.name, "fanout", false, true, false, false, holder)
	if !hasCode(err, rabbit.PreconditionFailed) {
		return err
	}
	if found := currentHolder.FindStringSubmatch(err.Error()); found != nil {
		return &rival{lock: e.name, queue: found[1]}
	}
	return err
}

// check binds the exchange, and then makes sure that it is still ours.
func (e *lockExchange) check() error {
	return e.lease.withChannel(func(ch *rabbit.Channel) error {
		if err := e.lease.bind(ch, e.name); err != nil {
			return err
		}
		return e.declare(ch)
	})
}

func (e *lockExchange) lost() bool { return e.broken.Load() || e.lease.ch.IsClosed() }

func (e *lockExchange) confirm() error {
	if e.lost() {
		return fmt.Errorf("lock %s was lost", e.name)
	}
	defer e.lease.conn.watch().Stop()
	err := e.check()
	e.broken.Store(err != nil)
	return err
}

func (e *lockExchange) release() (knocked bool) {
	defer e.lease.conn.watch().Stop()
	e.lease.knocks.Delete(e.name)
	err := e.lease.withChannel(func(ch *rabbit.Channel) error {
		return ch.QueueUnbind(e.lease.name, e.lease.name, e.name, nil)
	})
	if err != nil {
		_ = e.lease.ch.Close() // or the lock would stay ours
	}
	return e.knocked.Load()
}
