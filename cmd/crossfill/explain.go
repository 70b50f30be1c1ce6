package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"nova-crossfill/internal/report"
	"nova-crossfill/internal/service/explain"
)

func newExplain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain SERVER|REQUEST-ID",
		Short: "Say why a server got its host, or got none",
		Long: "Ask the running schedulers, over the broker, what they decided for a server or a request, and why.\n" +
			"SERVER is a name or a UUID. The schedulers keep their last few thousand decisions, also over a restart.\n" +
			"--host adds what each decision recorded of that host, and how the host would fare if the last request were made now.",
		Example: "  crossfill explain web-1\n  crossfill explain web-1 --host compute7\n  crossfill explain req-5d8f0c9e-3c55-4a0e-9a53-6a1f0e7b2c11 -f json",
		Args:    oneArg,
	}
	format := formatFlag(cmd)
	host := hostFlag(cmd)
	wait := cmd.Flags().Duration("wait", time.Second, "how long the schedulers have to answer")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *wait <= 0 {
			return fmt.Errorf("--wait is %v; give a time above 0, such as 2s", *wait)
		}
		return nil
	}
	asOperator(cmd, func(ctx context.Context, o *operator, args []string) error {
		id, err := o.subjectID(ctx, args[0])
		if err != nil {
			return err
		}
		reach, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if err := o.Bus.Check(reach); err != nil && !o.Bus.Connected() {
			return fmt.Errorf("cannot sign in to the broker of [DEFAULT] transport_url: %w", err)
		}
		asking, cancel := context.WithTimeout(ctx, *wait+5*time.Second)
		defer cancel()
		findings, err := explain.Ask(asking, o.Bus, id, *wait)
		switch {
		case err != nil:
			return err
		case findings.Schedulers == 0:
			return errors.New("no crossfill scheduler answered: start `crossfill serve`, or give a longer --wait. " +
				"nova-scheduler and shadow mode keep no decisions. `crossfill try` works with no scheduler")
		case len(findings.Decisions) == 0:
			return cmp.Or(o.whyNeverDecided(ctx, id), fmt.Errorf("no running crossfill has this decision (schedulers that answered: %d): nova-scheduler made it, or it is no longer kept;"+
				" search the schedulers' logs for %s", findings.Schedulers, id))
		}
		if *host != "" {
			if err := o.askAboutHost(ctx, *host, findings.Decisions); err != nil {
				return err
			}
		}
		for i := range findings.Decisions {
			findings.Decisions[i].Request = nil
		}
		if err := explain.Print(cmd.OutOrStdout(), *format, findings.Decisions, findings); err != nil {
			return err
		}
		if *format != report.AsJSON {
			fmt.Fprintf(o.stderr, "Schedulers that answered: %d\n", findings.Schedulers)
		}
		return nil
	})
	return cmd
}

func hostFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("host", "", "give every reason against the host with this `name`, or its rank and what it lost on")
}

// askAboutHost adds what each decision knows of the host, and to the last one how the host fares now.
func (o *operator) askAboutHost(ctx context.Context, name string, decisions []explain.Record) error {
	service, err := o.load(ctx)
	if err != nil {
		return err
	}
	host, err := service.FindHost(name)
	if err != nil {
		return err
	}
	for i := range decisions {
		decisions[i].Host = decisions[i].Recall(host.Label())
	}
	last := &decisions[len(decisions)-1]
	if now, err := service.StandingNow(ctx, last, host); err != nil {
		fmt.Fprintf(o.stderr, "Cannot say how the host would fare now: %s\n", report.PrintableLine(err.Error()))
	} else {
		last.HostNow = now
	}
	return nil
}

func isRequestID(text string) bool {
	id, found := strings.CutPrefix(text, "req-")
	return found && uuid.Validate(id) == nil
}

// subjectID returns a request's id or a server's UUID.
func (o *operator) subjectID(ctx context.Context, text string) (string, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	id, notUUID := uuid.Parse(lower)
	if isRequestID(lower) || id.String() == lower {
		return lower, nil
	}
	uuids, err := o.DB.ServersNamed(ctx, text)
	switch {
	case len(uuids) == 0 && notUUID == nil:
		// Another spelling of a UUID, such as one with no dashes, may be a name.
		return id.String(), nil
	case err != nil:
		return "", fmt.Errorf("a name is looked for in every cell, and a UUID in none: %w", err)
	case len(uuids) == 0:
		return "", fmt.Errorf("there is no server named %q: see `openstack server list --all-projects`, or give a deleted server's UUID", text)
	case len(uuids) > 1:
		return "", fmt.Errorf("%d servers are named %q; give a UUID, such as %s", len(uuids), text, strings.Join(uuids[:min(len(uuids), 5)], ", "))
	}
	return uuids[0], nil
}

// scheduledActions are nova's names for the actions that can ask the scheduler.
var scheduledActions = []string{"create", "resize", "migrate", "live-migration", "evacuate", "rebuild", "unshelve"}

// whyNeverDecided returns nil if a decision may once have been made.
func (o *operator) whyNeverDecided(ctx context.Context, id string) error {
	if isRequestID(id) {
		switch action, err := o.DB.Action(ctx, id); {
		case err != nil || slices.Contains(scheduledActions, action):
			return err
		case action == "":
			return fmt.Errorf("there is no request %s: see `openstack server event list SERVER`", id)
		default:
			return fmt.Errorf("request %s was a %s, which asks no scheduler; give the server instead", id, action)
		}
	}
	mappings, err := o.DB.Mappings(ctx, []string{id})
	switch mapping, known := mappings[id]; {
	case err == nil && !known:
		return fmt.Errorf("there is no server %s: see `openstack server list --all-projects`", id)
	case mapping.Waiting:
		return fmt.Errorf("server %s has not been scheduled yet; try again in a moment", id)
	}
	return err
}
