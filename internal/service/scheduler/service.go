// Package scheduler is the service: it answers nova's scheduling calls, claims
// in Placement, and does the stock scheduler's other duties.
package scheduler

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sirupsen/logrus"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/core/limit"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/keystone"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/openstack/placement"
	"nova-crossfill/internal/service/explain"
	"nova-crossfill/internal/service/fleet"
	"nova-crossfill/internal/service/metrics"
	"nova-crossfill/internal/service/placer"
	"nova-crossfill/internal/service/residents"
	"nova-crossfill/internal/service/siterules"
)

// Cloud is what the service talks to.
type Cloud struct {
	Bus       *amqp.Bus
	DB        *db.DB
	Placement *placement.Client
	Site      *siterules.Site
}

// Service is one scheduler process.
type Service struct {
	Cloud
	options Options
	log     *logrus.Logger
	fleet   *fleet.Fleet
	placer  *placer.Placer
	rules   atomic.Pointer[Rules]
	// unknownVersion is the last service version that was warned of.
	unknownVersion atomic.Int64

	residents  residents.Reader
	redundancy atomic.Pointer[metrics.Redundancy]

	journal explain.Journal
	metrics *metrics.Metrics
	serving atomic.Bool
	// events is nil unless notifications are being sent.
	events      chan event
	keysChanged chan struct{}
}

// New returns a service that Load or AwaitLoad has yet to fill.
func New(cloud Cloud, options Options, log *logrus.Logger) *Service {
	s := &Service{Cloud: cloud, options: options, log: log, residents: residents.Reader{DB: cloud.DB}}
	s.journal.Folder, s.keysChanged = options.DecisionsDir, make(chan struct{}, 1)
	s.metrics = metrics.New(s.state)
	return s
}

// AwaitLoad is Load for a service at start. It waits for nova's databases, and
// goes on without Placement, but not with credentials that either refuses.
func (s *Service) AwaitLoad(ctx context.Context) error {
	_, err := backoff.Retry(ctx, func() (done struct{}, err error) {
		switch err = s.Load(ctx); {
		case errors.Is(err, keystone.ErrCredentials) || errors.Is(err, db.ErrCredentials):
		case errors.Is(err, placement.ErrUnavailable):
			s.log.Warnf("Starting without Placement: %v", err)
			return done, nil
		case errors.Is(err, db.ErrUnavailable):
			s.log.Warnf("Waiting for nova's databases: %v", err)
			return done, err
		}
		return done, backoff.Permanent(err)
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 10 * time.Second}), backoff.WithMaxElapsedTime(0))
	return err
}

// Load follows the Site's, and reads the release, the cells and the hosts. A running service goes on serving meanwhile.
func (s *Service) Load(ctx context.Context) error {
	if err := s.followRelease(ctx); err != nil {
		return err
	}
	if s.fleet == nil {
		s.fleet = fleet.New(fleet.Databases{DB: s.DB}, s.Placement, s.rules.Load().Fleet, s.log)
		m := s.metrics
		s.placer = placer.New(s.fleet, s.Placement, groups{s.Cloud}, s.options.Workers,
			placer.Meters{Conflicts: m.Conflicts, InFlight: m.InFlight, PendingRollbacks: m.PendingRollbacks})
	}
	return s.fleet.Load(ctx)
}

// Run serves until the context ends, and then finishes the calls that it has
// taken. ready is called once calls are being taken.
func (s *Service) Run(ctx context.Context, ready func()) error {
	s.logPacking()
	// Calls that are finishing still need a fresh fleet.
	duties, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	if err := s.watch(duties); err != nil {
		return err
	}
	stopNotifier, err := s.startNotifier()
	if err != nil {
		return err
	}
	defer stopNotifier()
	s.report(ctx)
	var rollbacks sync.WaitGroup
	rollbacks.Go(func() { s.placer.Run(duties) })
	go s.shareClaims(duties)
	go s.watchRedundancy(duties)
	go s.watchKeys(duties)
	awaitSaved := s.saveDecisions(duties)
	go every(duties, s.options.ReportInterval, s.report)
	go every(duties, s.options.DiscoverInterval, s.discoverHosts)
	go func() {
		if err := s.journal.Serve(duties, s.Bus, func() {}); err != nil {
			s.log.Warnf("`crossfill explain` will not reach this scheduler: %v", err)
		}
	}()
	defer context.AfterFunc(ctx, func() { s.serving.Store(false) })()

	err = s.Bus.Serve(ctx, amqp.Service{
		Topic: "scheduler", Host: s.options.Host, Endpoints: s.endpoints(),
		// The placer gives out the turns, so that one project cannot take them all.
		Workers: math.MaxInt32,
		// Casts only hasten the next poll, so a gap in them needs no reload.
		Ready: func() {
			s.serving.Store(true)
			s.log.Infof("Starting scheduler node (crossfill, for nova %s, with %d hosts)", s.rules.Load().Release, len(s.fleet.State().Hosts))
			ready()
		},
	})
	stop()
	rollbacks.Wait()
	awaitSaved()
	return err
}

// watch keeps the fleet and the rules fresh, and serves the metrics, until the context ends.
func (s *Service) watch(ctx context.Context) error {
	go s.fleet.Watch(ctx)
	go every(ctx, releaseInterval, s.noticeUpgrade)
	if s.options.MetricsAddress == "" {
		return nil
	}
	return s.metrics.Listen(ctx, s.options.MetricsAddress)
}

// Hosts returns every host as it was last read.
func (s *Service) Hosts() []*model.Host { return s.fleet.State().Hosts }

// ReadFullHosts adds the inventory of the hosts that Load skips for having no memory free.
func (s *Service) ReadFullHosts(ctx context.Context) error {
	var full []string
	for _, h := range s.fleet.State().Hosts {
		if h.Capacity.Of(model.MemoryMB) == 0 && h.Facts.RAMMB > 0 {
			full = append(full, h.UUID)
		}
	}
	return s.fleet.Refresh(ctx, full)
}

// CellsDown returns the names of the cells that are not answering.
func (s *Service) CellsDown() []string { return s.fleet.CellsDown() }

func (s *Service) state() metrics.State {
	hosts := s.fleet.State().Hosts
	state := metrics.State{Serving: s.serving.Load(), BrokerConnected: s.Bus.Connected(), PlacementUp: s.Placement.Up(), Hosts: len(hosts)}
	state.Consuming, state.BrokerAlarm, state.Redundancy = s.Bus.Consuming(), s.Bus.Alarm(), s.redundancy.Load()
	state.Site = s.Site.Health(hosts)
	for _, h := range hosts {
		if h.InUse() || h.Load.Instances > 0 {
			state.HostsInUse++
		}
	}
	for _, cell := range s.fleet.Cells() {
		state.Cells = append(state.Cells, metrics.Cell(cell))
	}
	return state
}

// logPacking tells the operator how far packing will overcommit a host, since spreading seldom got there.
func (s *Service) logPacking() {
	packing := s.rules.Load().CrossFill
	if packing == nil {
		s.log.Info("Policy nova: hosts are weighed as the stock scheduler weighs them")
		return
	}
	reach := limit.Reach(packing, s.fleet.State().Hosts)
	s.log.Infof("Policy crossfill: a host is packed up to %.2f times its threads, %.2f times its RAM and %.2f times its disk;"+
		" past that, servers spread; [crossfill] q sets other limits", reach[model.VCPU], reach[model.MemoryMB], reach[model.DiskGB])
}
