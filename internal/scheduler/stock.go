package scheduler

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// stockPatience is conductor's own, for a scheduler that sends no heartbeat.
const stockPatience = time.Minute

var errStockRefused = errors.New("stock claimed no host")

// awaitStock returns the UUID of the host that stock claims for each server.
func (t *task) awaitStock(ctx context.Context) ([]string, error) {
	var chosen []string
	for wait, deadline := 50*time.Millisecond, time.Now().Add(stockPatience); len(chosen) < len(t.instances); {
		next := t.instances[len(chosen)]
		// The record is read first: once it shows the wait to be over, any claim is there to see.
		records, err := t.records(ctx, []string{next})
		if err != nil {
			return nil, err
		}
		// A boot's claim cannot be final while conductor waits, and asking Placement would slow stock's own calls.
		r, known := records[next]
		var host string
		if !r.Waiting {
			host, err = t.stocksHost(ctx, next)
		}
		switch {
		case err != nil:
			return nil, err
		case host != "":
			chosen, deadline = append(chosen, host), time.Now().Add(stockPatience)
		case known && !r.Waiting && !r.Seeking && !r.cellDown || time.Now().After(deadline):
			return nil, errStockRefused
		case !sleep(ctx, wait):
			return nil, ctx.Err()
		default:
			wait = min(wait*5/4, time.Second)
		}
	}
	return chosen, nil
}

// stocksHost skips the source of an evacuation, which the server also holds.
func (t *task) stocksHost(ctx context.Context, server string) (string, error) {
	holding, err := t.Placement.Holding(ctx, server)
	for provider := range holding {
		host := t.fleet.Host(provider)
		if host != nil && !slices.ContainsFunc(t.req.IgnoreHosts, func(name string) bool { return strings.EqualFold(name, host.Name) }) {
			return provider, nil
		}
	}
	return "", err
}
