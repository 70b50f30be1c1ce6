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

	"nova-crossfill/internal/nova/conf"
	"nova-crossfill/internal/oslolog"
	"nova-crossfill/internal/scheduler"
	"nova-crossfill/internal/settings"
)

func newServe() *cobra.Command {
	var (
		files  configFlags
		shadow bool
	)
	command := &cobra.Command{
		Use:   "serve",
		Short: "Schedule servers in place of nova-scheduler",
		Long: "Schedule servers in place of nova-scheduler, on the same nova.conf.\n\n" +
			"SIGTERM finishes the running calls and stops. SIGHUP reads the debug option, the cells and the hosts again.",
		Example: "  systemctl stop nova-scheduler\n  crossfill serve --config-file /etc/nova/nova.conf\n\n" +
			"  # Or, with nova-scheduler still running; Ctrl-C prints the totals\n  crossfill serve --shadow",
		Args: cobra.NoArgs,
	}
	files.add(command.Flags())
	command.Flags().BoolVar(&shadow, "shadow", false, "run beside nova-scheduler, change nothing, and report where crossfill would have differed")
	format := formatFlag(command)
	applyLogFlags := oslolog.AddFlags(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		load := func() (*conf.Config, error) {
			c, err := files.load()
			if err != nil {
				return nil, err
			}
			if shadow {
				keepOutOfStocksLog(c)
			}
			applyLogFlags(c)
			return c, nil
		}
		run := (*scheduler.Service).Run
		if shadow {
			run = shadowRun(command.OutOrStdout(), *format)
		}
		return serve(command.Context(), load, run)
	}
	return command
}

// runner runs a service until the context ends, and calls ready once it has begun.
type runner func(service *scheduler.Service, ctx context.Context, ready func()) error

func serve(ctx context.Context, load func() (*conf.Config, error), run runner) error {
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
	all, err := settings.Read(c)
	if err == nil {
		err = withCloud(ctx, all, log, func(ctx context.Context, cloud scheduler.Cloud) error {
			service := scheduler.New(cloud, all.Service, log.Logger)
			if err := service.AwaitLoad(ctx); err != nil {
				return err
			}
			go answerSignals(signals, func() { reload(ctx, load, log, service) })
			return runUntilStopped(ctx, service, run, all.ShutdownTimeout, log)
		})
	}
	if err == nil || errors.Is(err, context.Canceled) {
		return nil
	}
	// The log may be a file, and the only place where anyone looks.
	log.Log(logrus.FatalLevel, err)
	return err
}

func answerSignals(signals <-chan os.Signal, reload func()) {
	for received := range signals {
		if received == syscall.SIGHUP {
			reload()
		} else {
			_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
		}
	}
}

func runUntilStopped(ctx context.Context, service *scheduler.Service, run runner, patience time.Duration, log logrus.FieldLogger) error {
	done := make(chan error, 1)
	go func() { done <- run(service, ctx, func() { _, _ = daemon.SdNotify(false, daemon.SdNotifyReady) }) }()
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

func reload(ctx context.Context, load func() (*conf.Config, error), log *oslolog.Logger, service *scheduler.Service) {
	c, err := load()
	if err == nil {
		log.Reload(c)
	}
	if err = errors.Join(err, service.Load(ctx)); err != nil {
		log.Errorf("Caught SIGHUP, but: %v", err)
		return
	}
	log.Info("Caught SIGHUP; debug, the cells and the hosts were read again")
}
