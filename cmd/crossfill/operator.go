package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/openstack/keystone"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/openstack/nova/prefilter"
	"nova-crossfill/internal/openstack/oslolog"
	"nova-crossfill/internal/openstack/placement"
	"nova-crossfill/internal/service/scheduler"
	"nova-crossfill/internal/service/settings"
)

// operator is the cloud as a command sees it that runs beside the scheduler, on its nova.conf.
type operator struct {
	scheduler.Cloud
	options scheduler.Options
	pci     object.DraftPCI
	// compute reaches nova's API as the user of [placement].
	compute *keystone.Session
	stderr  io.Writer
}

// asOperator gives a command the config flags, and runs work on the cloud that they name.
func asOperator(cmd *cobra.Command, work func(ctx context.Context, o *operator, args []string) error) {
	var files configFlags
	files.add(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := files.load()
		if err != nil {
			return err
		}
		all, err := settings.Read(c)
		if err != nil {
			return err
		}
		all.Site.ForCommand()
		err = withCloud(cmd.Context(), all, oslolog.Silent(), func(ctx context.Context, cloud scheduler.Cloud) error {
			return work(ctx, &operator{Cloud: cloud, options: all.Service, pci: settings.PCI(c), compute: all.Placement.For("compute"), stderr: cmd.ErrOrStderr()}, args)
		})
		switch {
		case errors.Is(err, keystone.ErrCredentials):
			return errors.New("the credentials in [placement] were refused by Keystone; correct them in nova.conf")
		case errors.Is(err, prefilter.ErrNoTenantHosts):
			return fmt.Errorf("%w; this cloud needs an aggregate for each project, so give the ID of one that has it with --project", err)
		case isOutage(err) && !errors.Is(err, db.ErrCredentials):
			return fmt.Errorf("%w; `crossfill check` tries each service", err)
		}
		return err
	}
}

func isOutage(err error) bool {
	return errors.Is(err, db.ErrUnavailable) || errors.Is(err, placement.ErrUnavailable)
}

// newService loads the site's own rules, and none of the cloud.
func (o *operator) newService(ctx context.Context) (*scheduler.Service, error) {
	if err := o.Site.Load(ctx); err != nil {
		return nil, err
	}
	for _, signal := range o.Site.Health(nil).Signals {
		if signal.Err != nil {
			fmt.Fprintf(o.stderr, "The rules get no values for signal %s: %v\n", signal.Name, signal.Err)
		}
	}
	return scheduler.New(o.Cloud, o.options, oslolog.Silent()), nil
}

// load reads the fleet, as the service does at its start.
func (o *operator) load(ctx context.Context) (*scheduler.Service, error) {
	service, err := o.newService(ctx)
	if err == nil {
		err = service.Load(ctx)
	}
	if err != nil {
		return nil, err
	}
	if down := service.CellsDown(); len(down) > 0 {
		fmt.Fprintf(o.stderr, "Leaving out the cells that do not answer: %s\n", strings.Join(down, ", "))
	}
	return service, nil
}

// loadWhole also reads the full hosts, at three calls each.
func (o *operator) loadWhole(ctx context.Context) (*scheduler.Service, error) {
	service, err := o.load(ctx)
	if err != nil {
		return nil, err
	}
	return service, service.ReadFullHosts(ctx)
}

// flavors returns those with the given names or IDs, or all that are enabled.
func (o *operator) flavors(ctx context.Context, refs []string) ([]db.Flavor, error) {
	all, err := o.DB.Flavors(ctx)
	if err != nil || len(refs) == 0 {
		return slices.DeleteFunc(all, func(f db.Flavor) bool { return f.Disabled }), err
	}
	var found []db.Flavor
	for _, ref := range refs {
		i := slices.IndexFunc(all, func(f db.Flavor) bool { return f.ID == ref })
		if i < 0 {
			i = slices.IndexFunc(all, func(f db.Flavor) bool { return f.Name == ref })
		}
		if i < 0 {
			return nil, fmt.Errorf("there is no flavor %q: see `openstack flavor list --all`", ref)
		}
		found = append(found, all[i])
	}
	return found, nil
}

func (o *operator) warnOfOmissions(draft *object.Draft) {
	for _, omitted := range draft.Omits() {
		fmt.Fprintf(o.stderr, "Flavor %q: fewer servers may fit, since this leaves out %s.\n", draft.Flavor.Name, omitted)
	}
}

// checkProject can only warn: nova keeps no list of projects, and a new one is as unknown as a typo.
func (o *operator) checkProject(ctx context.Context, id string) error {
	if id == "" {
		return nil
	}
	known, err := o.DB.KnowsProject(ctx, id)
	if err == nil && !known {
		fmt.Fprintf(o.stderr, "No server or aggregate has the project %q. --project takes an ID, not a name: see `openstack project list`.\n", id)
	}
	return err
}
