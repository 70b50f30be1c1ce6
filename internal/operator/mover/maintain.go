package mover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/internal/core/moves"
)

// Work is what the operator does in a round.
type Work struct {
	// Wave, if set, is called once a wave's hosts are empty. Host is then called for each.
	Wave func(ctx context.Context, hosts []string) error
	Host Action
	// Done records that a host is back in service.
	Done func(host string) error
}

// Eligible parts the hosts of a round from those that are out of service for some other reason.
func Eligible(c *moves.Cloud, hosts []string, reasons map[string]string) (eligible, out []string) {
	for _, h := range c.Hosts {
		switch {
		case !slices.Contains(hosts, h.Name):
		case reasons[h.Name] == Maintenance || !h.Service.Disabled && c.Up(h):
			eligible = append(eligible, h.Name)
		default:
			out = append(out, h.Name)
		}
	}
	return eligible, out
}

// Maintain makes a round, and plans each wave on the cloud as it then is. It returns what it had to skip.
// If the work fails on a host, that host stays disabled and the round stops.
func (m *Mover) Maintain(ctx context.Context, hosts []string, waveSize int, work Work) (*moves.Round, error) {
	todo, tries := slices.Clone(hosts), map[string]int{}
	for number := 1; ; number++ {
		c, err := m.Look(ctx, todo)
		if err != nil {
			return nil, err
		}
		eligible, out := Eligible(c, todo, m.reasons)
		round := c.Maintain(eligible, moves.Waves{Size: waveSize})
		// A host that a killed run was emptying may have to wait for a later wave, or be skipped.
		for _, host := range WithReason(m.reasons, Maintenance) {
			if h := hostNamed(c, host); h != nil && len(h.Servers) > 0 && slices.Contains(round.Skipped, host) {
				if err := m.enable(ctx, Maintenance, host); err != nil {
					return nil, err
				}
			}
		}
		if len(round.Waves) == 0 {
			round.Skipped = append(round.Skipped, out...)
			return round, nil
		}
		wave := round.Waves[0]
		m.say("wave %d of about %d: %s", number, number-1+len(round.Waves), strings.Join(wave.Emptied, ", "))
		emptied, err := m.emptyWave(ctx, wave, todo)
		if err == nil {
			err = m.workOn(ctx, emptied, work)
		}
		if err != nil {
			return nil, err
		}
		for _, host := range wave.Emptied {
			if tries[host]++; tries[host] > mostSetbacks {
				return nil, fmt.Errorf("%s could not be emptied in %d tries, since the cloud keeps changing", host, mostSetbacks)
			}
		}
		todo = slices.DeleteFunc(todo, func(host string) bool { return slices.Contains(emptied, host) })
	}
}

// emptyWave returns the hosts that end disabled and empty. It enables the others again.
func (m *Mover) emptyWave(ctx context.Context, plan *moves.Plan, todo []string) (hosts []string, err error) {
	for _, host := range plan.Emptied {
		if ours, err := m.change(ctx, host, Maintenance, ""); err != nil {
			return nil, err
		} else if ours {
			hosts = append(hosts, host)
		}
	}
	if len(hosts) < len(plan.Emptied) {
		plan = &moves.Plan{}
	}
	for {
		if _, err := m.carryOut(ctx, plan.Moves, nil); err != nil {
			return nil, err
		}
		c, err := m.Look(ctx, hosts)
		if err != nil {
			return nil, err
		}
		switch plan = c.Drain(hosts, todo); {
		case len(plan.Stuck) > 0:
			held := plan.Stuck[0].Host
			if err := m.enable(ctx, Maintenance, held); err != nil {
				return nil, err
			}
			hosts, plan = slices.DeleteFunc(hosts, func(host string) bool { return host == held }), &moves.Plan{}
		case len(plan.Moves) == 0:
			return hosts, nil
		}
	}
}

func (m *Mover) workOn(ctx context.Context, hosts []string, work Work) error {
	if work.Wave != nil && len(hosts) > 0 {
		if err := work.Wave(ctx, hosts); err != nil {
			return err
		}
	}
	errs := onEach(ctx, hosts, m.thenUp(work.Host))
	for i, host := range hosts {
		if errs[i] != nil {
			errs[i] = fmt.Errorf("%s stays disabled: %w", host, errs[i])
		} else if errs[i] = m.enable(ctx, Maintenance, host); errs[i] == nil {
			errs[i] = work.Done(host)
		}
	}
	return errors.Join(errs...)
}
