package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/operator/mover"
	"nova-crossfill/internal/operator/source"
	"nova-crossfill/internal/report"
	"nova-crossfill/internal/tenant/cloud"
)

const planningHelp = `
It plans for the cloud of nova.conf or, with --hosts and --vms, for files such as snapshot writes.
The VMs file needs the column host, and may have group, group_policy and movable.`

// planning is the cloud that a command plans for, and its flags.
type planning struct {
	files        scenarioFlags
	format       *report.Format
	html         string
	cold, anyCPU bool
	apply        bool
	osCloud      *string
	limits       mover.Options

	stdout, stderr io.Writer
	source         source.Source
	// notes are those of the source, after a look, and the command's own.
	notes []string
	// reasons has the reason of each host that is disabled.
	reasons map[string]string
	// mover is nil without --apply.
	mover *mover.Mover
}

// asPlanner gives a command the flags that name a cloud, and runs work on it.
func asPlanner(cmd *cobra.Command, work func(ctx context.Context, p *planning, args []string) error) *planning {
	p := &planning{format: formatFlag(cmd), limits: mover.Options{Parallel: 1, PerHost: 1, Timeout: time.Minute, HostTimeout: time.Minute}}
	p.files.addTo(cmd)
	cmd.Flags().Lookup("q").Usage = "with files, the `share` of a host that consolidate fills"
	cmd.Long += "\n" + planningHelp
	asOperator(cmd, func(ctx context.Context, l *source.Live, args []string) error {
		return p.onCloud(ctx, l, func(ctx context.Context) error { return work(ctx, p, args) })
	})
	onCloud := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p.stdout, p.stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
		switch l := p.limits; {
		case l.Parallel < 1 || l.PerHost < 1 || l.Timeout <= 0 || l.HostTimeout <= 0:
			return errors.New("--parallel, --per-host and the timeouts must be above 0")
		case p.files.hosts == "" && p.files.vms == "" && (cmd.Flags().Changed("q") || p.files.rules != ""):
			return errors.New("--q and --rules are for files; a cloud's q and rules_file are in nova.conf")
		case p.files.hosts == "" && p.files.vms == "":
			return onCloud(cmd, args)
		case p.apply:
			return errors.New("--apply changes a cloud, and cannot be used with --hosts and --vms")
		case p.files.hosts == "" || p.files.vms == "":
			return errors.New("give both --hosts and --vms, or neither for the cloud of nova.conf")
		}
		p.source = &source.Files{Paths: p.files.paths(), Rules: p.files.rules, Q: p.files.q}
		return work(cmd.Context(), p, args)
	}
	return p
}

// look reads the cloud. With --apply, it waits for what nova is doing on the hosts.
func (p *planning) look(ctx context.Context, hosts []string) (*moves.Cloud, error) {
	if p.mover != nil {
		return p.mover.Look(ctx, hosts)
	}
	c, err := p.read(ctx)
	p.notes = p.source.Notes()
	return c, err
}

func (p *planning) read(ctx context.Context) (*moves.Cloud, error) {
	c, err := p.source.Read(ctx)
	if err != nil {
		return nil, err
	}
	if p.files.hosts == "" {
		c.Cold, c.AnyCPU = p.cold, p.anyCPU
	}
	return c, nil
}

// applies gives the command --apply.
func (p *planning) applies(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&p.apply, "apply", false, "carry the plan out, through nova's API")
	p.osCloud = cmd.Flags().String("os-cloud", "", "the `name` of an admin's cloud in clouds.yaml (default $OS_CLOUD, else the OS_* variables, else the user of [placement])")
}

// migrates gives the command the flags of one that moves servers.
func (p *planning) migrates(cmd *cobra.Command) {
	p.applies(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&p.cold, "cold", false, "also move stopped servers, by cold migration")
	flags.BoolVar(&p.anyCPU, "any-cpu", false, "take all CPUs of one architecture as compatible, as with [libvirt] cpu_mode = custom")
	flags.IntVar(&p.limits.Parallel, "parallel", 4, "the most `moves` at once")
	flags.IntVar(&p.limits.PerHost, "per-host", 1, "the most `moves` at once from or to one host")
	flags.DurationVar(&p.limits.Timeout, "timeout", 30*time.Minute, "how long a move may take before it is aborted")
	flags.StringVar(&p.html, "html", "", "also draw the hosts before and after the plan, in this `file`")
}

func (p *planning) waitsForHosts(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&p.limits.HostTimeout, "host-timeout", 30*time.Minute, "how long a host may take to come up or go down")
}

// lockPatience is longer than the broker takes to notice a run that was killed.
const lockPatience = 3 * time.Second

func (p *planning) onCloud(ctx context.Context, l *source.Live, work func(context.Context) error) (err error) {
	if err := l.LoadSite(ctx); err != nil {
		return err
	}
	p.source = l
	if !p.apply {
		if p.reasons, err = l.Reasons(ctx); err != nil {
			return err
		}
		return work(ctx)
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	nova, err := p.nova(ctx, l)
	if err != nil {
		return err
	}
	locking, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock, err := l.Bus.Lock(locking, "crossfill.moves")
	if errors.Is(err, context.DeadlineExceeded) && l.Bus.Connected() {
		return errors.New("another crossfill is changing this cloud with --apply; try again when it has ended")
	} else if err != nil {
		return err
	}
	defer lock.Release()
	p.mover = &mover.Mover{Options: p.limits, Nova: nova, Read: p.read, Held: lock.Held, Progress: p.stderr}
	if err = p.mover.Start(ctx); err == nil {
		p.reasons = p.mover.Reasons()
		err = work(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted; nova will finish the moves that have begun. Run the same command again to go on")
	}
	return cmp.Or(p.source.Failure(), err)
}

func (p *planning) nova(ctx context.Context, l *source.Live) (mover.Nova, error) {
	if cmp.Or(*p.osCloud, os.Getenv("OS_CLOUD"), os.Getenv("OS_AUTH_URL")) == "" {
		client, err := l.Session.For("compute").Client(ctx)
		if err != nil {
			return nil, fmt.Errorf("reaching nova's API as the user of [placement]: %w; or name an admin's credentials with --os-cloud", err)
		}
		return mover.NewAPI(client), nil
	}
	admin, err := cloud.Connect(ctx, *p.osCloud)
	if err != nil {
		return nil, err
	}
	return mover.NewAPI(admin.Compute()), nil
}

// print shows a plan. page may be nil.
func (p *planning) print(table report.Table, document any, page func(report.Table) *report.Page) error {
	if err := p.source.Failure(); err != nil {
		return err
	}
	if *p.format == report.AsTable && len(table.Rows) == 0 {
		// An empty frame would only hide the notes.
		fmt.Fprintln(p.stdout, report.Printable(strings.TrimSpace(table.Title+"\n"+strings.Join(table.Notes, "\n"))))
	} else if err := p.format.Print(p.stdout, table, document); err != nil {
		return err
	}
	if p.html == "" {
		return nil
	}
	return page(table).Save(p.html)
}

// remind keeps a plan with so many steps from passing for work that was done.
func (p *planning) remind(steps int) {
	switch {
	case p.apply || steps == 0:
	case p.files.hosts != "":
		fmt.Fprintln(p.stderr, "This plan is from files, so it does not know your cells or the filters in nova.conf.")
	default:
		fmt.Fprintln(p.stderr, "This is only a plan, and nothing was changed. Add --apply to carry it out.")
	}
}

// reportMoves says what a run has done.
func (p *planning) reportMoves() {
	fmt.Fprintf(p.stderr, "Made %s; %d failed.\n", report.Counted(p.mover.Made(), "move"), p.mover.Failed())
}
