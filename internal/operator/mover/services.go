package mover

import (
	"context"
	"fmt"
	"slices"
	"time"

	"nova-crossfill/internal/tenant/cloud"
)

// The reasons for which crossfill disables a host. Later runs and releases know a host by them.
const (
	Drained       = "crossfill: drained"
	Maintenance   = "crossfill: maintenance"
	Consolidating = "crossfill: consolidating"
	PoweringOff   = "crossfill: powering off"
	PoweredOff    = "crossfill: powered off"
	// StayedOff leaves the host to the operator.
	StayedOff = "crossfill: did not come up"
)

// WithReason returns, sorted, the hosts that are disabled for one of the reasons.
func WithReason(reasons map[string]string, wanted ...string) (hosts []string) {
	for host, reason := range reasons {
		if slices.Contains(wanted, reason) {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return hosts
}

// Reasons has the reason of each host that is disabled.
func (m *Mover) Reasons() map[string]string { return m.reasons }

func (m *Mover) service(ctx context.Context, host string) (Service, error) {
	services, err := m.Nova.Services(ctx, host)
	if err != nil {
		return Service{}, fmt.Errorf("reading the service of %s: %w", host, err)
	}
	if len(services) == 0 {
		return Service{}, fmt.Errorf("nova's API has no compute service on %s; are the credentials for the cloud of this nova.conf?", host)
	}
	return services[0], nil
}

// change gives a host a new reason, if it has one of the old. "" stands for a host that is enabled.
// It reports false for a host that someone else has changed, and leaves that as it is.
func (m *Mover) change(ctx context.Context, host, to string, from ...string) (bool, error) {
	s, err := m.service(ctx, host)
	if err != nil {
		return false, err
	}
	switch enabled := s.Status == "enabled"; {
	case enabled && to == "" || !enabled && to != "" && s.Reason == to:
	case enabled && slices.Contains(from, "") || !enabled && s.Reason != "" && slices.Contains(from, s.Reason):
		if !m.Held(ctx) {
			return false, errLockLost
		}
		if err := m.Nova.SetDisabled(ctx, s.ID, to); err != nil {
			return false, fmt.Errorf("changing the service of %s: %w", host, err)
		}
		if to == "" {
			m.say("enabled %s", host)
		} else {
			m.say("disabled %s (%s)", host, to)
		}
	default:
		if m.reasons[host] = s.Reason; enabled {
			delete(m.reasons, host)
		}
		return false, nil
	}
	if m.reasons[host] = to; to == "" {
		delete(m.reasons, host)
	}
	return true, nil
}

// enable enables those of the hosts that are disabled for the reason.
func (m *Mover) enable(ctx context.Context, reason string, hosts ...string) error {
	for _, host := range hosts {
		if _, err := m.change(ctx, host, "", reason); err != nil {
			return err
		}
	}
	return nil
}

// awaitHeartbeat waits for a new one, since a host that has just gone down still counts as up for a minute.
func (m *Mover) awaitHeartbeat(ctx context.Context, host string) error {
	first, err := m.service(ctx, host)
	if err != nil {
		return err
	}
	return m.awaitService(ctx, host, "has sent no heartbeat", func(now Service) bool { return now.State == "up" && now.Heartbeat != first.Heartbeat })
}

func (m *Mover) awaitDown(ctx context.Context, host string) error {
	return m.awaitService(ctx, host, "has not gone down", func(now Service) bool { return now.State == "down" })
}

func (m *Mover) awaitService(ctx context.Context, host, failure string, done func(Service) bool) error {
	for deadline := time.Now().Add(m.HostTimeout); time.Now().Before(deadline); {
		if err := cloud.Pause(ctx, time.Second); err != nil {
			return err
		}
		if now, err := m.service(ctx, host); err != nil || done(now) {
			return err
		}
	}
	return fmt.Errorf("nova-compute on %s %s in %v", host, failure, m.HostTimeout)
}
