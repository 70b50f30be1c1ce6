package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/operator/mover"
	"nova-crossfill/internal/operator/plans"
)

type maintainFlags struct {
	zone, aggregate, patch, wake, file string
	waves                              moves.Waves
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
	flags.IntVar(&f.waves.Size, "wave-size", 0,
		"the most `hosts` that are out together (default: one at first, then up to a tenth of each zone)")
	flags.IntVar(&f.waves.Spare, "spare", 1, "the `number` of host failures that a wave should leave room for")
	flags.StringVar(&f.patch, "command", "", "the `command` to run for each empty host, which gets the host's name as its last argument")
	flags.StringVar(&f.wake, "on-command", "", "the `command` that switches on a host that power has switched off")
	flags.StringVar(&f.file, "round-file", "crossfill-round.json", "the `file` that remembers the hosts that are done, until the round ends")
	p := asPlanner(cmd, f.run)
	p.empties(cmd)
	p.waitsForHosts(cmd, 2*time.Minute)
	return cmd
}

func (f *maintainFlags) run(ctx context.Context, p *planning, named []string) error {
	round, err := f.round(ctx, p)
	if err != nil {
		return err
	}
	c, disabled, err := p.read(ctx)
	if err != nil {
		return err
	}
	if round.Hosts, err = mover.Scope(c, named, f.zone, f.aggregate); err != nil {
		return err
	}
	plan, notes := round.Plan(c, disabled)
	if err := p.print(plans.NewRound(c, plan, append(p.source.Notes(), notes...)), "A round of maintenance"); err != nil {
		return err
	}
	p.remind(len(plan.Waves))
	skipped := plan.Skipped
	if p.apply {
		left, err := p.mover.Maintain(ctx, round)
		p.sumUp(left)
		if err != nil {
			fmt.Fprintf(p.stderr, "The round has not ended, and the hosts of its last wave may still be disabled. "+
				"To continue it, run the same command in the same folder: %s has the hosts that are done.\n", f.file)
			return err
		}
		skipped = slices.Sorted(maps.Keys(left.Hosts))
	}
	if len(skipped) > 0 {
		return fmt.Errorf("the round skips %s", strings.Join(skipped, ", "))
	}
	return nil
}

func (f *maintainFlags) round(ctx context.Context, p *planning) (*mover.Round, error) {
	if f.waves.Size < 0 {
		return nil, fmt.Errorf("--wave-size is %d: use 1 or more", f.waves.Size)
	}
	round := &mover.Round{Waves: f.waves, File: &mover.RoundFile{}}
	var patchErr, wakeErr, fileErr error
	round.Patch, patchErr = p.command("command", f.patch)
	round.SwitchOn, wakeErr = p.command("on-command", f.wake)
	if p.files.hosts == "" {
		round.File, fileErr = mover.OpenRoundFile(f.file)
	}
	round.Prompt = func(hosts []string) error {
		question := "These hosts are empty: " + strings.Join(hosts, ", ") + "\nPress Enter when they are ready for servers again."
		if _, answered := p.ask(ctx, question); !answered {
			return errors.New("the input ended, so the wave's hosts stay disabled; run this again on a terminal, or with --command")
		}
		return nil
	}
	return round, errors.Join(checkSpare(f.waves.Spare), patchErr, wakeErr, fileErr)
}
