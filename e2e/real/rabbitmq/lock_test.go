//go:build lab && real

package rabbitmq

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	rabbit "github.com/rabbitmq/amqp091-go"

	"nova-crossfill/amqp"
)

func lock(t *testing.T, bus *amqp.Bus) *amqp.Lock {
	t.Helper()
	l, err := bus.Lock(patient(t), "group")
	must(t, err)
	t.Cleanup(l.Release)
	return l
}

// Each worker reads a counter under the lock, and adds one if the lock is still held. So does a scheduler with a
// group's members and its claim.
func TestBusLockOutlivesItsHoldersNode(t *testing.T) {
	for kind, queues := range map[string]amqp.Config{"classic": {}, "quorum": {Quorum: true}} {
		t.Run(kind, func(t *testing.T) {
			config, ctx := newConfig(queues), patient(t)
			lost := lock(t, open(t, config, nodes...))
			var (
				counter atomic.Int32
				workers sync.WaitGroup
			)
			defer workers.Wait()
			for _, node := range []string{nodes[1], nodes[2], nodes[2]} {
				bus := open(t, config, node)
				workers.Go(func() {
					for counter.Load() < 30 {
						l, err := bus.Lock(ctx, "group")
						if err != nil {
							t.Error(err)
							return
						}
						read := counter.Load()
						time.Sleep(10 * time.Millisecond)
						if l.Held(ctx) && !counter.CompareAndSwap(read, read+1) {
							t.Error("two held the lock")
						}
						l.Release()
					}
				})
			}
			if time.Sleep(2 * time.Second); counter.Load() > 0 || !lost.Held(ctx) {
				t.Error("the lock was taken from a live holder")
			}
			kill(t, nodes[0])
			killed := time.Now()
			eventually(t, "a new holder", func() bool { return counter.Load() > 0 })
			t.Logf("the lock was free after %.1f s", time.Since(killed).Seconds())
			if lost.Held(ctx) {
				t.Error("the dead node's lock is still held")
			}
		})
	}
}

func TestBusLockExcludesTheFirstRelease(t *testing.T) {
	config := newConfig(amqp.Config{})
	older, err := rabbit.Dial("amqp://guest:guest@" + address(nodes[0]))
	must(t, err)
	defer older.Close()
	lockAsFirstRelease := func() error {
		ch, err := older.Channel()
		must(t, err)
		_, err = ch.QueueDeclare(config.Exchange+".lock.group", false, false, true, false, rabbit.Table{"x-queue-type": "classic", "x-max-length": 1})
		return err
	}
	bus := open(t, config, nodes[1])
	held := lock(t, bus)
	// On any other refusal it would fail the request, and not wait.
	if refusal, ok := errors.AsType[*rabbit.Error](lockAsFirstRelease()); !ok || refusal.Code != rabbit.ResourceLocked {
		t.Fatalf("the first release got %v", refusal)
	}
	held.Release()
	eventually(t, "the first release to get the lock", func() bool { return lockAsFirstRelease() == nil })
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	if _, err := bus.Lock(ctx, "group"); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("beside the first release, Lock gave %v", err)
	}
	must(t, older.Close())
	lock(t, bus)
}
