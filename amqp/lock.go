package amqp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/semaphore"
)

const (
	// A process passes the queue among its own waiters for up to lockSlice. A
	// waiter elsewhere knocks, by sending to the queue, and tries again within
	// lockPoll. A process that finds knocks stands back for long enough.
	lockSlice = 200 * time.Millisecond
	lockPoll  = 30 * time.Millisecond
	lockYield = lockPoll + 10*time.Millisecond
	// A waiter asks about this often whether the holder's node has died.
	lockSweep = time.Second
	// RabbitMQ deletes a stranded queue by name, so a deletion that is still under
	// way could hit a new holder's. After a sweep or a loss, lockSettle lets it end.
	lockSettle = 500 * time.Millisecond
)

// A Lock is a mutex held across every process on the virtual host. It is a
// queue that goes when its holder's connection or broker node does, or when its
// holder has been silent for 8 to 12 seconds. So ask [Lock.Held] before relying
// on work that was done under it.
type Lock struct {
	bus   *Bus
	state *lockState

	mu       sync.Mutex // a channel takes one round trip at a time
	queue    *lockQueue // nil once released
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
	held  *lockQueue // guarded by turn; nil unless the queue is ours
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
	return &Lock{bus: b, state: s, queue: s.held}, nil
}

// Held asks the broker whether the lock has been held without a break since it
// was taken.
func (l *Lock) Held(ctx context.Context) bool {
	err := await(ctx, func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.queue == nil {
			return errors.New("released")
		}
		return l.queue.confirm()
	})
	return err == nil
}

// Release gives the lock up without waiting for the broker. A second call does
// nothing.
func (l *Lock) Release() {
	l.released.Do(func() {
		release := func() {
			l.queue = nil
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
	if s.held != nil && s.held.ch.IsClosed() {
		b.dropQueue(s)
	}
	if s.held != nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	swept := time.Now()
	return retry(ctx, pausesUpTo(lockPoll, lockPoll), func() error {
		conn, err := b.locking.get(ctx)
		if err != nil {
			return backoff.Permanent(err)
		}
		switch s.held, err = b.config.takeLockQueue(conn, s.queue); {
		case err == nil || isFinal(err):
			return backoff.Permanent(err)
		case time.Since(swept) > lockSweep:
			if sweep(conn, s.queue) {
				sleep(ctx, lockSettle)
			}
			swept = time.Now()
		case errors.Is(err, errTaken):
			b.knock(ctx, s.queue)
		}
		return err
	})
}

// sweep reports whether the name is free. The broker refuses it while a holder is alive.
func sweep(conn *connection, queue string) bool {
	defer conn.watch().Stop()
	return deleteUnused(conn, queue) == nil
}

// knock may fail, or be held up by an alarm: the next poll knocks again.
func (b *Bus) knock(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, lockSweep)
	defer cancel()
	_ = b.publisher.try(ctx, parcel{to: queue{key: name}})
}

func (b *Bus) passTurn(s *lockState) {
	if s.held != nil && (s.held.ch.IsClosed() || time.Since(s.held.since) > lockSlice || !b.locks.hasWaiters(s)) {
		b.dropQueue(s)
	}
	b.locks.leave(s)
	s.turn.Release(1)
}

func (b *Bus) dropQueue(s *lockState) {
	if s.held.ch.IsClosed() {
		sleep(b.life, lockSettle)
	} else if s.held.release() {
		sleep(b.life, lockYield)
	}
	s.held = nil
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
