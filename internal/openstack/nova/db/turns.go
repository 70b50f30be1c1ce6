package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-sql-driver/mysql"
)

// refusalPause is how long a pool does without a connection that the server has refused.
const refusalPause = 250 * time.Millisecond

// isFull reports that the server is up and takes no more connections.
func isFull(err error) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains([]uint16{
		1040, // ER_CON_COUNT_ERROR: max_connections
		1135, // ER_CANT_CREATE_THREAD
		1203, // ER_TOO_MANY_USER_CONNECTIONS: the server's max_user_connections
		1226, // ER_USER_LIMIT_REACHED: the account's, or its limit for an hour
	}, refusal.Number)
}

// inTurn runs a statement on one of the pool's connections. If the server refuses a new one, that turn is
// withheld for a while and the statement waits for another, so the pool shrinks to the connections that work.
func (p *pool) inTurn(ctx context.Context, statement func(context.Context) error) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	var refusal error
	for {
		select {
		case p.turns <- struct{}{}:
		case <-ctx.Done():
			return p.failed(because(ctx.Err(), refusal))
		}
		err := p.use(ctx, statement)
		if !isFull(err) {
			return p.failed(because(err, refusal))
		}
		refusal = err
		if p.Stats().OpenConnections == 0 {
			p.makeRoom()
		}
	}
}

// use gives the turn back, also after a panic.
func (p *pool) use(ctx context.Context, statement func(context.Context) error) (err error) {
	defer func() {
		if isFull(err) {
			time.AfterFunc(refusalPause, func() { <-p.turns })
		} else {
			<-p.turns
		}
	}()
	return statement(ctx)
}

func because(err, refusal error) error {
	if err == nil || refusal == nil {
		return err
	}
	return fmt.Errorf("%w, after the server refused a connection: %w", err, refusal)
}

// makeRoom is for a pool that has no connection at all. The databases often share
// a server and an account, so for a while the others keep only one that is idle.
func (d *DB) makeRoom() {
	for _, p := range d.all() {
		p.SetMaxIdleConns(1)
		time.AfterFunc(2*refusalPause, func() { p.SetMaxIdleConns(maxConnections) })
	}
}
