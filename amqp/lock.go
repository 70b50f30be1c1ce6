package amqp

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	rabbit "github.com/rabbitmq/amqp091-go"
	"golang.org/x/sync/semaphore"
)

const (
	// A process passes the queue among its own waiters for up to lockSlice. A
	// waiter elsewhere knocks, by sending to the queue, and tries again within
	// lockPoll. A process that finds knocks stands back for long enough.
	lockSlice = 200 * time.Millisecond
	lockPoll  = 30 * time.Millisecond
	lockYield = lockPoll + 10*time.Millisecond
)

// A Lock is a mutex held across every process on the virtual host. It is an
// exclusive queue, so it goes when its holder's connection does.
type Lock struct {
	bus   *Bus
	state *lockState

	mu       sync.Mutex // a channel takes one round trip at a time
	ch       *rabbit.Channel
	conn     *connection
	released sync.Once
}

type lockTable struct {
	mu     sync.Mutex
	byName map[string]*lockState
}

// lockState is what this process knows of one name.
type lockState struct {
	queue string
	users int // holder and waiters; guarded by the table
	turn  *semaphore.Weighted

	// Guarded by turn. ch is nil unless the queue is ours.
	conn  *connection
	ch    *rabbit.Channel
	since time.Time
}

// Lock waits for the mutex of that name. Waiters in one process are served in
// order of arrival, and processes take turns.
func (b *Bus) Lock(ctx context.Context, name string) (*Lock, error) {
	queue := b.config.Exchange + ".lock." + name
	if len(queue) > maxQueueName {
		return nil, errors.New("the lock's name is too long")
	}
	s := b.locks.join(queue)
	taken := make(chan error)
	// A waiter that gives up still takes its turn and passes it on, since the
	// queue may have been kept for it.
	go func() {
		_ = s.turn.Acquire(context.Background(), 1)
		err := b.takeQueue(ctx, s)
		select {
		case taken <- err:
			if err == nil {
				return
			}
		case <-ctx.Done():
		}
		b.passTurn(s)
	}()
	var err error
	select {
	case err = <-taken:
	case <-ctx.Done():
		_, err = b.locking.get(ctx) // names the broker, if that is the cause
		if err == nil {
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	return &Lock{bus: b, state: s, ch: s.ch, conn: s.conn}, nil
}

// Held asks the broker whether the lock has been held without a break since it
// was taken.
func (l *Lock) Held(ctx context.Context) bool {
	err := await(ctx, func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.ch == nil {
			return errors.New("released")
		}
		defer l.conn.watch().Stop()
		_, err := l.ch.QueueDeclarePassive(l.state.queue, false, false, true, false, nil)
		return err
	})
	return err == nil
}

// Release gives the lock up without waiting for the broker. A second call does
// nothing.
func (l *Lock) Release() {
	l.released.Do(func() {
		release := func() {
			l.ch = nil
			l.mu.Unlock()
			go l.bus.passTurn(l.state)
		}
		if l.mu.TryLock() {
			release()
			return
		}
		go func() { // a Held that timed out still has the channel
			l.mu.Lock()
			release()
		}()
	})
}

func (b *Bus) takeQueue(ctx context.Context, s *lockState) error {
	for s.ch == nil || s.ch.IsClosed() {
		s.ch = nil
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		conn, err := b.locking.get(ctx)
		if err != nil {
			return err
		}
		switch err := s.declare(conn); {
		case err == nil:
			return nil
		case isFinal(err):
			return err
		case hasCode(err, rabbit.ResourceLocked):
			_ = b.publisher.try(ctx, parcel{to: queue{key: s.queue}}) // the next poll knocks again
		}
		sleep(ctx, lockPoll/2+rand.N(lockPoll/2))
	}
	return nil
}

func (s *lockState) declare(conn *connection) error {
	defer conn.watch().Stop()
	ch, err := conn.Channel()
	if err != nil {
		return err
	}
	// The length limit keeps knocks from piling up behind a slow holder.
	if _, err := ch.QueueDeclare(s.queue, false, false, true, false, rabbit.Table{"x-queue-type": "classic", "x-max-length": 1}); err != nil {
		return err
	}
	s.conn, s.ch, s.since = conn, ch, time.Now()
	return nil
}

func (b *Bus) passTurn(s *lockState) {
	if s.ch != nil && (s.ch.IsClosed() || time.Since(s.since) > lockSlice || !b.locks.hasWaiters(s)) {
		if knocks := s.deleteQueue(); knocks > 0 {
			sleep(b.life, lockYield)
		}
	}
	b.locks.leave(s)
	s.turn.Release(1)
}

func (s *lockState) deleteQueue() (knocks int) {
	defer s.conn.watch().Stop()
	knocks, err := s.ch.QueueDelete(s.queue, false, false, false)
	if err != nil {
		s.conn.drop() // the one sure way left to be rid of the queue
	}
	go s.ch.Close()
	s.ch = nil
	return knocks
}

func (t *lockTable) join(queue string) *lockState {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName == nil {
		t.byName = map[string]*lockState{}
	}
	if t.byName[queue] == nil {
		t.byName[queue] = &lockState{queue: queue, turn: semaphore.NewWeighted(1)}
	}
	t.byName[queue].users++
	return t.byName[queue]
}

func (t *lockTable) hasWaiters(s *lockState) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return s.users > 1
}

func (t *lockTable) leave(s *lockState) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.users--; s.users == 0 {
		delete(t.byName, s.queue)
	}
}
