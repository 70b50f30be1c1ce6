package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/operator/mover"
	"nova-crossfill/internal/operator/plans"
	"nova-crossfill/internal/operator/source"
	"nova-crossfill/internal/report"
)

type maintainFlags struct {
	zone, aggregate, command, file string
	waveSize                       int
}

func newMaintain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "maintain [HOST...]",
		Short: "Empty every host in turn, in waves, to patch it",
		Long: "Plan a round of maintenance: waves of hosts that can be out together, in an order that moves most servers once.\n" +
			"With --apply, each wave is disabled and emptied, your command runs for each of its hosts, and they are enabled again.\n" +
			"Without --command it waits for Enter. It exits with 1 if it has to skip a host.",
		Example: "  crossfill maintain --zone east\n  crossfill maintain --apply --wave-size 5 --command 'ansible-playbook patch.yml --limit'",
	}
	var f maintainFlags
	flags := cmd.Flags()
	flags.StringVar(&f.zone, "zone", "", "only the hosts of this availability `zone`")
	flags.StringVar(&f.aggregate, "aggregate", "", "only the hosts of the aggregate with this `name`")
	flags.IntVar(&f.waveSize, "wave-size", 0, "the most `hosts` that are out together (default: as many as can be)")
	flags.StringVar(&f.command, "command", "", "the `command` to run for each empty host, which gets the host's name as its last argument")
	flags.StringVar(&f.file, "round-file", "crossfill-round.json", "the `file` that remembers the hosts that are done, until the round ends")
	p := asPlanner(cmd, func(ctx context.Context, p *planning, named []string) error {
		return f.run(ctx, p, named, cmd.InOrStdin())
	})
	p.migrates(cmd)
	p.waitsForHosts(cmd)
	return cmd
}

func (f *maintainFlags) run(ctx context.Context, p *planning, named []string, stdin io.Reader) error {
	if f.waveSize < 0 {
		return fmt.Errorf("--wave-size is %d: use 1 or more", f.waveSize)
	}
	work, err := f.work(p, stdin)
	if err != nil {
		return err
	}
	c, err := p.look(ctx, mover.WithReason(p.reasons, mover.Maintenance))
	if err != nil {
		return err
	}
	hosts, err := f.scope(c, named)
	if err != nil {
		return err
	}
	todo, file := slices.Clone(hosts), &mover.RoundFile{}
	if p.files.hosts == "" {
		if file, err = mover.OpenRoundFile(f.file); err != nil {
			return err
		}
	}
	if todo = slices.DeleteFunc(todo, func(host string) bool { return slices.Contains(file.Done, host) }); len(todo) < len(hosts) {
		p.notes = append(p.notes, fmt.Sprintf("This continues a round that has done %s. Delete %s to start from the beginning.", report.Counted(len(hosts)-len(todo), "host"), f.file))
	}
	eligible, out := mover.Eligible(c, todo, p.reasons)
	round := c.Maintain(eligible, moves.Waves{Size: f.waveSize})
	if round.Skipped = append(round.Skipped, out...); len(out) > 0 {
		p.notes = append(p.notes, "Not part of the round, because they are down or disabled: "+strings.Join(out, ", ")+".")
	}
	shown := plans.NewRound(c, round, p.notes)
	if err := p.print(shown.Table(), shown, func(t report.Table) *report.Page { return shown.Page("A round of maintenance", t) }); err != nil {
		return err
	}
	p.remind(len(round.Waves))
	if p.apply {
		if err := file.Add(); err != nil {
			return err
		}
		work.Done = func(host string) error { return file.Add(host) }
		round, err = p.mover.Maintain(ctx, todo, f.waveSize, work)
		if p.reportMoves(); err != nil {
			fmt.Fprintf(p.stderr, "The round has not ended. To continue it, run the same command in the same folder: %s has the hosts that are done.\n", f.file)
			return err
		}
		for _, line := range plans.Left(round.Stuck) {
			fmt.Fprintln(p.stderr, line)
		}
		if err := file.End(hosts); err != nil {
			return err
		}
	}
	if len(round.Skipped) > 0 {
		return fmt.Errorf("the round skips %s", strings.Join(round.Skipped, ", "))
	}
	return nil
}

func (f *maintainFlags) scope(c *moves.Cloud, named []string) (hosts []string, err error) {
	if err := source.CheckHosts(c.Hosts, named); err != nil {
		return nil, err
	}
	isAggregate := func(a model.Aggregate) bool { return a.Name == f.aggregate }
	var zones, aggregates []string
	for _, h := range c.Hosts {
		zones = append(zones, c.Zone(h))
		for _, a := range h.Aggregates.All() {
			aggregates = append(aggregates, a.Name)
		}
		if (len(named) == 0 || slices.Contains(named, h.Name)) && (f.zone == "" || f.zone == c.Zone(h)) &&
			(f.aggregate == "" || slices.ContainsFunc(h.Aggregates.All(), isAggregate)) {
			hosts = append(hosts, h.Name)
		}
	}
	if err := errors.Join(checkScope("zone", f.zone, zones), checkScope("aggregate", f.aggregate, aggregates)); err != nil {
		return nil, err
	}
	if len(hosts) == 0 {
		return nil, errors.New("no host matches: a host must fit --zone, --aggregate and the names, all at once")
	}
	return hosts, nil
}

// checkScope fails on a zone or an aggregate that no host is in.
func checkScope(flag, name string, known []string) error {
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	slices.Sort(known)
	return fmt.Errorf("--%s %q has no hosts; those with hosts are: %s", flag, name, cmp.Or(plans.Few(slices.Compact(known)), "none"))
}

func (f *maintainFlags) work(p *planning, stdin io.Reader) (work mover.Work, err error) {
	if f.command != "" {
		if work.Host, err = mover.Command(f.command, p.stderr); err != nil {
			return work, fmt.Errorf("--command: %w", err)
		}
		return work, nil
	}
	lines := bufio.NewScanner(stdin)
	work.Host = func(context.Context, string) error { return nil }
	work.Wave = func(ctx context.Context, hosts []string) error {
		fmt.Fprintf(p.stderr, "These hosts are empty: %s\nPress Enter when they are ready for servers again.\n", strings.Join(hosts, ", "))
		entered := make(chan bool, 1)
		go func() { entered <- lines.Scan() }()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case ok := <-entered:
			if !ok {
				return errors.New("the input ended, so the wave's hosts stay disabled; run this again on a terminal, or with --command")
			}
			return nil
		}
	}
	return work, nil
}
