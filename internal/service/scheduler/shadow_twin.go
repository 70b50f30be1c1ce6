package scheduler

import (
	"context"
	"maps"
	"sync"
	"time"

	"nova-crossfill/internal/core/shadow"
)

const (
	twinPause = time.Second
	// lastLook bounds how long the totals may delay the end.
	lastLook = 5 * time.Second
)

// twinKeeper gives a twin the boots that stock has placed, and the cloud's changes.
type twinKeeper struct {
	*Service
	twin  *shadow.Twin
	boots chan *overheard

	mu     sync.Mutex
	coming shadow.Coming
	latest shadow.Use
}

func (s *Service) newTwinKeeper() *twinKeeper {
	hosts := s.Hosts()
	twin := shadow.NewTwin(hosts)
	return &twinKeeper{Service: s, twin: twin, boots: make(chan *overheard, mostShadowed), coming: shadow.Coming{}, latest: twin.Use(hosts)}
}

// expect announces a request, for which take must be called.
func (k *twinKeeper) expect(r *overheard) {
	if !r.isBoot() {
		return
	}
	group := ""
	if r.req.Group != nil {
		group = r.req.Group.UUID
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, server := range r.instances {
		k.coming[server] = group
	}
}

// take never waits: a boot for which there is no room in the line counts where it really is.
func (k *twinKeeper) take(r *overheard) {
	if r.isBoot() && len(r.claims) > 0 {
		select {
		case k.boots <- r:
			return
		default:
			r.log.Info("The count of hosts leaves this boot where stock put it, since too many are waiting")
		}
	}
	k.arrived(r)
}

func (k *twinKeeper) arrived(r *overheard) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, server := range r.instances {
		delete(k.coming, server)
	}
}

func (k *twinKeeper) comingNow() shadow.Coming {
	k.mu.Lock()
	defer k.mu.Unlock()
	return maps.Clone(k.coming)
}

func (k *twinKeeper) use() shadow.Use {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.latest
}

func (k *twinKeeper) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(twinPause):
			k.update(ctx, nil)
		case r := <-k.boots:
			k.update(ctx, []*overheard{r})
		}
	}
}

// finish follows run, and takes in what has happened since it last looked.
func (k *twinKeeper) finish(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lastLook)
	defer cancel()
	if err := k.fleet.Reload(ctx); err != nil {
		k.log.Warnf("The count of hosts may be out of date: %v", err)
	}
	k.update(ctx, nil)
}

// update places the boots, and all that wait behind them, on one look at the cloud.
func (k *twinKeeper) update(ctx context.Context, boots []*overheard) {
	for range len(k.boots) {
		boots = append(boots, <-k.boots)
	}
	// What could not be read is still due the next time.
	if err := k.catchUp(ctx); err != nil && ctx.Err() == nil {
		k.log.Debugf("The count of hosts goes on with older usage: %v", err)
	}
	for _, r := range boots {
		k.place(r)
	}
	use := k.twin.Use(k.Hosts())
	k.mu.Lock()
	defer k.mu.Unlock()
	k.latest = use
}

func (k *twinKeeper) catchUp(ctx context.Context) error {
	for _, h := range k.twin.Changed(k.Hosts()) {
		reading, err := k.readHoldings(ctx, h)
		if err != nil {
			return err
		}
		k.twin.Read(h, reading, k.comingNow())
	}
	doubtful := k.twin.Doubtful()
	if len(doubtful) == 0 {
		return nil
	}
	records, err := k.fleet.Records(ctx, doubtful)
	if err != nil {
		return err
	}
	for _, server := range doubtful {
		// Between two hosts a server holds nothing, and would seem to be deleted.
		if records[server].Awaited() {
			continue
		}
		claim, err := k.claimOf(ctx, server, nil)
		if err != nil {
			return err
		}
		k.twin.Locate(claim)
	}
	return nil
}

func (k *twinKeeper) place(r *overheard) {
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Errorf("The count of hosts leaves this boot where stock put it, after an internal error: %v", cause)
		}
		k.arrived(r)
	}()
	in := r.in
	in.State, in.Now = k.fleet.State(), time.Now()
	k.twin.Place(r.rules.Pipeline, in, r.claims, k.comingNow())
}
