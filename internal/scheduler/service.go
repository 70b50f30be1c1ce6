// Package scheduler is the service: it answers nova's scheduling calls, claims
// in Placement, and does the stock scheduler's other duties.
package scheduler

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/coalesce"
	"nova-crossfill/internal/decide"
	"nova-crossfill/internal/fleet"
	"nova-crossfill/internal/keystone"
	"nova-crossfill/internal/model"
	"nova-crossfill/internal/nova/db"
	"nova-crossfill/internal/nova/prefilter"
	"nova-crossfill/internal/option"
	"nova-crossfill/internal/placement"
)

// Options are the parts of nova.conf that the service itself acts on.
type Options struct {
	Host        string
	DefaultZone string
	Workers     int
	// Alternates is max_attempts less the first.
	Alternates int
	// MaxCandidates bounds a query with several request groups, whose answer can grow without limit.
	MaxCandidates int
	AnswerPing    bool

	ReportInterval  time.Duration
	ServiceDownTime time.Duration
	// DiscoverInterval is 0 if hosts are not to be discovered.
	DiscoverInterval time.Duration

	// Release is 0 if the database is to tell.
	Release model.Release
	// Rules reads what depends on the release.
	Rules func(model.Release) (*Rules, error)
}

// Rules are how hosts are chosen for one release of nova.
type Rules struct {
	Release    model.Release
	Prefilters *prefilter.Chain
	Pipeline   *decide.Pipeline
	Fleet      fleet.Options
	// CrossFill is nil for policy = nova.
	CrossFill *option.CrossFill
}

// Cloud is what the service talks to.
type Cloud struct {
	Bus       *amqp.Bus
	DB        *db.DB
	Placement *placement.Client
}

// Service is one scheduler process.
type Service struct {
	Cloud
	options Options
	log     *logrus.Logger
	fleet   *fleet.Fleet
	rules   atomic.Pointer[Rules]
	// unknownVersion is the last service version that was warned of.
	unknownVersion atomic.Int64

	claims coalesce.Group[string, *claimJob]
	// undoing counts the roll-backs that wait for Placement, and stopping tells them to finish.
	undoing  sync.WaitGroup
	stopping chan struct{}
}

// New waits for nova's databases and loads the fleet. It starts without
// Placement, but not with credentials that Keystone refuses.
func New(ctx context.Context, cloud Cloud, options Options, log *logrus.Logger) (*Service, error) {
	s := &Service{Cloud: cloud, options: options, log: log, stopping: make(chan struct{})}
	for wait := time.Second; ; wait = min(2*wait, 10*time.Second) {
		err := s.load(ctx)
		switch {
		case errors.Is(err, keystone.ErrCredentials):
			return nil, err
		case errors.Is(err, placement.ErrUnavailable):
			log.Warnf("Starting without Placement: %v", err)
			return s, nil
		case !errors.Is(err, db.ErrUnavailable):
			return s, err
		}
		log.Warnf("Waiting for nova's databases: %v", err)
		if !sleep(ctx, wait) {
			return nil, ctx.Err()
		}
	}
}

func (s *Service) load(ctx context.Context) error {
	if err := s.followRelease(ctx); err != nil {
		return err
	}
	s.fleet = fleet.New(s.DB, s.Placement, s.rules.Load().Fleet, s.log)
	return s.fleet.Load(ctx)
}

// Run serves until the context ends, and then finishes the calls that it has
// taken. ready is called once calls are being taken.
func (s *Service) Run(ctx context.Context, ready func()) error {
	s.logPacking()
	s.report(ctx)
	// Calls that are finishing still need a fresh fleet.
	duties, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go s.fleet.Watch(duties)
	go every(duties, s.options.ReportInterval, s.report)
	go every(duties, s.options.DiscoverInterval, s.discoverHosts)
	go every(duties, releaseInterval, s.noticeUpgrade)

	err := s.Bus.Serve(ctx, amqp.Service{
		Topic: "scheduler", Host: s.options.Host, Endpoints: s.endpoints(), Workers: s.options.Workers,
		Ready: sync.OnceFunc(func() {
			s.log.Infof("Starting scheduler node (crossfill, for nova %s, with %d hosts)", s.rules.Load().Release, len(s.fleet.Hosts()))
			ready()
		}),
	})
	close(s.stopping)
	s.undoing.Wait()
	return err
}

// Reload reads the release, the cells and the hosts afresh, with no pause in serving.
func (s *Service) Reload(ctx context.Context) error {
	return errors.Join(s.followRelease(ctx), s.fleet.Load(ctx))
}

// sleep reports false if the context ended first.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
