package amqp

import (
	"errors"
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
	name      string
	queueName string // the same lock's name as a lockQueue
	lease     *lease
	knocked   atomic.Bool
	broken    atomic.Bool
	queue     *lockQueue // held as well while an older scheduler runs
}

// olderSchedulers is an exchange that is in use while a scheduler runs that knows only [lockQueue].
const olderSchedulers = "crossfill_claims_fanout"

var currentHolder = regexp.MustCompile(`inequivalent arg 'alternate-exchange'.* but current is '([^']+)'`)

func (b *Bus) takeLockExchange(conn *connection, name string) (holding, error) {
	defer conn.watch().Stop()
	lease, err := b.lease.get(conn)
	if err != nil {
		return nil, err
	}
	e := &lockExchange{name: lease.shorten(name), queueName: name, lease: lease}
	lease.knocks.Store(e.name, &e.knocked)
	declared := false
	err = conn.withChannel(func(ch *rabbit.Channel) error {
		if err := e.declare(ch); err != nil {
			return err
		}
		declared = true
		if err := lease.bind(ch, e.name); err != nil {
			return err
		}
		if err := e.declare(ch); err != nil { // with no binding yet, it could have been deleted and made by another
			return err
		}
		return e.excludeOlder(ch)
	})
	if errors.Is(err, errOlder) {
		e.queue, err = b.config.takeLockQueue(conn, name)
	}
	if err == nil {
		return e, nil
	}
	lease.knocks.Delete(e.name)
	if declared {
		e.release()
	}
	return nil, err
}

// declare fails with a [*rival] if the exchange of another holding is there.
func (e *lockExchange) declare(ch *rabbit.Channel) error {
	err := ch.ExchangeDeclare(e.name, "fanout", false, true, false, false, rabbit.Table{"alternate-exchange": e.lease.name})
	if !hasCode(err, rabbit.PreconditionFailed) {
		return err
	}
	if found := currentHolder.FindStringSubmatch(err.Error()); found != nil {
		return &rival{lock: e.name, queue: found[1]}
	}
	return err
}

var errOlder = errors.New("an older release is running, which does not know this kind of lock")

// excludeOlder fails with errOlder if an older scheduler runs, or an older command has the lock. It asks by deleting
// what is unused, since the broker logs an error for a question about what does not exist.
func (e *lockExchange) excludeOlder(ch *rabbit.Channel) error {
	err := ch.ExchangeDelete(olderSchedulers, true, false)
	if err == nil && e.queue == nil {
		_, err = ch.QueueDelete(e.queueName, true, false, false)
	}
	if hasCode(err, rabbit.PreconditionFailed, rabbit.ResourceLocked) {
		return errOlder
	}
	return err
}

func (e *lockExchange) lost() bool { return e.broken.Load() || e.lease.ch.IsClosed() }

func (e *lockExchange) confirm() error {
	if e.lost() {
		return fmt.Errorf("lock %s was lost", e.name)
	}
	defer e.lease.conn.watch().Stop()
	err := e.lease.conn.withChannel(func(ch *rabbit.Channel) error {
		if err := e.lease.bind(ch, anyExchange); err != nil { // needs a majority of nodes
			return err
		}
		if err := ch.ExchangeDeclarePassive(e.name, "fanout", false, true, false, false, nil); err != nil {
			return err
		}
		if err := e.declare(ch); err != nil {
			return err
		}
		return e.excludeOlder(ch)
	})
	if e.queue != nil && (err == nil || errors.Is(err, errOlder)) {
		olderHasLeft := err == nil
		err = e.queue.confirm()
		if olderHasLeft {
			e.queue.release()
			e.queue = nil
		}
	}
	e.broken.Store(err != nil)
	return err
}

func (e *lockExchange) release() (knocked bool) {
	conn := e.lease.conn
	defer conn.watch().Stop()
	knocked = e.queue != nil && e.queue.release()
	e.lease.knocks.Delete(e.name)
	err := conn.withChannel(func(ch *rabbit.Channel) error {
		return ch.QueueUnbind(e.lease.name, e.lease.name, e.name, nil)
	})
	if err != nil {
		_ = e.lease.ch.Close() // or the lock would stay ours
	}
	return knocked || e.knocked.Load()
}
