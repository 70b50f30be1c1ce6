package mover

import (
	"context"
	"errors"
	"slices"
	"time"

	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/tenant/cloud"
)

// claimLanding is how long a boot that chose a host just before it was disabled may take to claim there.
const claimLanding = 2 * time.Second

// Power switches hosts on first, and then off. If one does not come up, none goes off.
func (m *Mover) Power(ctx context.Context, plan moves.Switching, on, off Action) error {
	if err := m.powerOn(ctx, plan.On, on); err != nil {
		return err
	}
	// A killed run may have left some half way.
	hosts := WithReason(m.reasons, PoweringOff)
	for _, host := range plan.Off {
		if ours, err := m.change(ctx, host, PoweringOff, ""); err != nil {
			return err
		} else if ours && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	return m.powerOff(ctx, hosts, off)
}

func (m *Mover) powerOn(ctx context.Context, hosts []string, on Action) error {
	for _, host := range hosts {
		m.say("switching on %s", host)
	}
	return m.settle(ctx, hosts, m.thenUp(on), "", StayedOff)
}

// settle does the work on hosts that are off or going off, and gives each the reason for how that went.
func (m *Mover) settle(ctx context.Context, hosts []string, work Action, ifDone, ifFailed string) error {
	errs := onEach(ctx, hosts, work)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for i, host := range hosts {
		reason := ifDone
		if errs[i] != nil {
			reason = ifFailed
		}
		_, err := m.change(ctx, host, reason, PoweredOff, PoweringOff)
		errs[i] = errors.Join(errs[i], err)
	}
	return errors.Join(errs...)
}

func (m *Mover) powerOff(ctx context.Context, hosts []string, off Action) error {
	if err := cloud.Pause(ctx, claimLanding); err != nil {
		return err
	}
	c, err := m.Read(ctx)
	if err != nil {
		return err
	}
	var (
		errs     []error
		switched []string
	)
	for _, host := range hosts {
		if h := hostNamed(c, host); h == nil || !h.Service.Disabled {
			continue
		} else if h.InUse() {
			m.say("%s has just been given a server, and stays on", host)
		} else if err := off(ctx, host); ctx.Err() != nil {
			return ctx.Err()
		} else if errs = append(errs, err); err == nil {
			switched = append(switched, host)
			continue
		}
		if err := m.enable(ctx, PoweringOff, host); err != nil {
			return errors.Join(append(errs, err)...)
		}
	}
	// Until nova sees a host down, a change to its service waits for the host's answer.
	return errors.Join(append(errs, m.settle(ctx, switched, m.awaitDown, PoweredOff, ""))...)
}
