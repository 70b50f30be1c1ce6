package amqp

import (
	"context"
	"errors"
)

// AwaitLock is [Bus.Lock] for a mutex that is held for days. Lock looks for it thirty times a second at first,
// which takes a small broker's time from the calls. This looks twice a second until the holder has left.
func (b *Bus) AwaitLock(ctx context.Context, name string) (*Lock, error) {
	conn, err := b.locking.get(ctx)
	if err != nil {
		return nil, err
	}
	held, err := b.tryLock(conn, b.config.lockName(name))
	if holder, taken := errors.AsType[*rival](err); taken {
		holder.outwait(ctx, conn, lockIdlePoll)
	} else if err == nil {
		held.release()
	}
	return b.Lock(ctx, name)
}
