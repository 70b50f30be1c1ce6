package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/service/explain"
)

// mostRereads bounds the hosts that are read because each in turn seemed to be the first.
const mostRereads = 16

// FindHost returns the one compute node that has this UUID, node name or host name.
func (s *Service) FindHost(name string) (*model.Host, error) {
	found := slices.DeleteFunc(s.Hosts(), func(h *model.Host) bool {
		return !slices.ContainsFunc([]string{h.UUID, h.Node, h.Name, h.Label()}, func(own string) bool { return own != "" && strings.EqualFold(own, name) })
	})
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("there is no host %q: see `openstack hypervisor list`", name)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%q stands for %d compute nodes; give the name or UUID of one, such as %s", name, len(found), found[0].UUID)
}

// StandingFor says how a host would fare for a boot.
func (s *Service) StandingFor(ctx context.Context, draft *object.Draft, host *model.Host) (*model.Standing, error) {
	t, err := s.draftTask(draft)
	if err != nil {
		return nil, err
	}
	return t.standing(ctx, host)
}

// StandingNow says how a host would fare if a past request were made again. It claims nothing.
func (s *Service) StandingNow(ctx context.Context, past *explain.Record, host *model.Host) (*model.Standing, error) {
	if past.Request == nil {
		return nil, errors.New("the request was not kept: it was malformed or too large, or an older crossfill decided it")
	}
	flavors, err := s.DB.Flavors(ctx)
	if err != nil {
		return nil, err
	}
	t := s.newTask(&amqp.Request{})
	spec, err := object.DecodeKept(past.Request, t.rules.Release, func(name string) string {
		if i := slices.IndexFunc(flavors, func(f db.Flavor) bool { return f.Name == name }); i >= 0 {
			return flavors[i].ID
		}
		return ""
	})
	if err != nil {
		return nil, err
	}
	var instances []string
	for _, server := range past.Servers {
		instances = append(instances, server.UUID)
	}
	if err := t.take(spec, instances); err != nil {
		return nil, err
	}
	t.job.DryRun = true
	return t.standing(ctx, host)
}

// standing reads the host whole, and the one that beats it, as a claim there would.
func (t *task) standing(ctx context.Context, host *model.Host) (*model.Standing, error) {
	in, err := t.placer.Input(ctx, &t.job, false)
	if err != nil {
		return nil, err
	}
	for read := []string{host.UUID}; ; {
		if err := t.fleet.Refresh(ctx, read[len(read)-1:]); err != nil {
			return nil, err
		}
		in.State = t.fleet.State()
		standing, first, err := t.rules.Pipeline.Standing(in, host.UUID)
		if first == nil || slices.Contains(read, first.UUID) || len(read) == mostRereads {
			return &standing, err
		}
		read = append(read, first.UUID)
	}
}
