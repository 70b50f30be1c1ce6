package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/model"
	"nova-crossfill/internal/nova/conf"
	"nova-crossfill/internal/nova/db"
	"nova-crossfill/internal/oslolog"
	"nova-crossfill/internal/placement"
	"nova-crossfill/internal/scheduler"
	"nova-crossfill/internal/settings"
)

func newServe() *cobra.Command {
	var files configFlags
	command := &cobra.Command{
		Use:   "serve",
		Short: "Schedule servers in place of nova-scheduler",
		Long: "Schedule servers in place of nova-scheduler, on the same nova.conf.\n\n" +
			"SIGTERM finishes the running calls and stops. SIGHUP reads the logging options, the cells and the hosts again.",
		Example: "  systemctl stop nova-scheduler\n  crossfill serve --config-file /etc/nova/nova.conf",
		Args:    cobra.NoArgs,
	}
	files.add(command.Flags())
	applyLogFlags := oslolog.AddFlags(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		return serve(command.Context(), func() (*conf.Config, error) {
			c, err := files.load()
			if err == nil {
				applyLogFlags(c)
			}
			return c, err
		})
	}
	return command
}

func serve(ctx context.Context, load func() (*conf.Config, error)) error {
	// Until they are asked for, these signals end the process.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGUSR2)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()

	c, err := load()
	if err != nil {
		return err
	}
	log, err := oslolog.New(c)
	if err != nil {
		return err
	}
	err = runService(ctx, c, log, func(service *scheduler.Service) {
		for received := range signals {
			if received == syscall.SIGUSR2 {
				_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
			} else if err := reload(ctx, load, log, service); err != nil {
				log.Errorf("SIGHUP: %v", err)
			}
		}
	})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	if err != nil {
		// The log may be a file, and the only place where anyone looks.
		log.Log(logrus.FatalLevel, err)
	}
	return err
}

func runService(ctx context.Context, c *conf.Config, log *oslolog.Logger, handleSignals func(*scheduler.Service)) error {
	options, broker, databases, session := settings.Service(c), settings.Broker(c), settings.Databases(c), settings.Placement(c)
	patience := c.Section("DEFAULT").Seconds("graceful_shutdown_timeout", 3*time.Minute)
	// Zed has every filter that a later release has, so this finds what is wrong under any of them.
	if _, err := settings.Rules(c, model.Zed); err != nil {
		return err
	}
	bus, err := amqp.Open(broker, log)
	if err != nil {
		return err
	}
	defer bus.Close()
	database, err := db.Open(databases)
	if err != nil {
		return err
	}
	defer database.Close()
	service, err := scheduler.New(ctx, scheduler.Cloud{Bus: bus, DB: database, Placement: placement.New(session)}, options, log.Logger)
	if err != nil {
		return err
	}
	go handleSignals(service)

	done := make(chan error, 1)
	go func() { done <- service.Run(ctx, func() { _, _ = daemon.SdNotify(false, daemon.SdNotifyReady) }) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	log.Info("Caught SIGTERM; finishing the running calls")
	var timeUp <-chan time.Time
	if patience > 0 {
		timeUp = time.After(patience)
	}
	select {
	case err := <-done:
		return err
	case <-timeUp:
		return errors.New("calls were still running after graceful_shutdown_timeout")
	}
}

func reload(ctx context.Context, load func() (*conf.Config, error), log *oslolog.Logger, service *scheduler.Service) error {
	c, err := load()
	if err == nil {
		log.Reload(c)
	}
	if err = errors.Join(err, service.Reload(ctx)); err == nil {
		log.Info("Caught SIGHUP; the logging options, cells and hosts were read again")
	}
	return err
}
