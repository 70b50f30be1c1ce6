package scheduler

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"nova-crossfill/internal/core/decide"
	"nova-crossfill/internal/core/model"
)

// stockPatience is conductor's own, for a scheduler that sends no heartbeat.
const stockPatience = time.Minute

var errStockRefused = errors.New("stock claimed no host")

// stockClaim is a server that the stock scheduler has put on the host with that UUID.
type stockClaim struct {
	host   string
	server *model.Server
}

func hostsOf(claims []stockClaim) (hosts []string) {
	for _, c := range claims {
		hosts = append(hosts, c.host)
	}
	return hosts
}

// observe returns the state in which a request arrived, and the hosts that stock then claims.
// An error says why the two cannot be compared, and may come with hosts.
func (t *task) observe(ctx context.Context, args selectArgs) (in decide.Input, chosen []stockClaim, err error) {
	// Stock reads the rows now, and mostly takes far longer than this to claim.
	if err := errors.Join(t.decode(args), t.fleet.Reload(ctx)); err != nil {
		return in, nil, err
	}
	if t.req.Rebuild {
		return in, nil, errors.New("a rebuild leaves no allocation to compare")
	}
	if in, err = t.placer.Input(ctx, &t.job, false); err != nil {
		return in, nil, err
	}
	first := t.instances[0]
	before, recordErr := t.fleet.Records(ctx, []string{first})
	early, err := t.stocksClaim(ctx, first)
	if err = errors.Join(recordErr, err); err == nil {
		chosen, err = t.awaitStock(ctx)
	}
	if err != nil {
		return in, nil, err
	}
	switch host, source := t.fleet.Host(chosen[0].host), before[first].Hosts; {
	case early.host != "":
		// A host that already counted the server might seem to have had no room for it.
		err = errors.New("stock claimed before crossfill had read the hosts")
	case host != nil && len(source) > 0 && source[0] == host.Name:
		// After a refusal, nova gives the server its old allocation back.
		err = errors.New("the server stays on its host, by stock's choice or its refusal")
	}
	return in, chosen, err
}

// awaitStock returns what stock claims for each server.
func (t *task) awaitStock(ctx context.Context) ([]stockClaim, error) {
	var chosen []stockClaim
	for wait, deadline := 50*time.Millisecond, time.Now().Add(stockPatience); len(chosen) < len(t.instances); {
		next := t.instances[len(chosen)]
		// The record is read first: once it shows the wait to be over, any claim is there to see.
		records, err := t.fleet.Records(ctx, []string{next})
		if err != nil {
			return nil, err
		}
		// A boot's claim cannot be final while conductor waits, and asking Placement would slow stock's own calls.
		r, known := records[next]
		var claim stockClaim
		if !r.Waiting {
			claim, err = t.stocksClaim(ctx, next)
		}
		switch {
		case err != nil:
			return nil, err
		case claim.host != "":
			chosen, deadline = append(chosen, claim), time.Now().Add(stockPatience)
		case known && !r.Awaited() && !r.CellDown || time.Now().After(deadline):
			return nil, errStockRefused
		case !sleep(ctx, wait):
			return nil, ctx.Err()
		default:
			wait = min(wait*5/4, time.Second)
		}
	}
	return chosen, nil
}

// stocksClaim skips the source of an evacuation, which the server also holds.
func (t *task) stocksClaim(ctx context.Context, server string) (stockClaim, error) {
	consumer, err := t.Placement.Consumer(ctx, server)
	for provider := range consumer.Allocations {
		host := t.fleet.Host(provider)
		if host != nil && !slices.ContainsFunc(t.req.IgnoreHosts, func(name string) bool { return strings.EqualFold(name, host.Name) }) {
			return stockClaim{provider, &model.Server{UUID: server, Flavor: &t.req.Flavor, Allocations: model.AllocationsOf(consumer.Allocations)}}, nil
		}
	}
	return stockClaim{}, err
}
