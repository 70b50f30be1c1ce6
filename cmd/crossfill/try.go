package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/service/explain"
	"nova-crossfill/internal/service/scheduler"
	"nova-crossfill/internal/tenant/cloud"
)

func newTry() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "try --flavor FLAVOR",
		Short: "Say where a boot would go now, and why, without claiming anything",
		Long: "Run the scheduler's own decision on the live cloud, and claim nothing. No scheduler needs to be running.\n" +
			"--image is looked up in Glance with --os-cloud or the OS_* variables. The exit code is 1 if the boot would be refused.",
		Example: "  crossfill try --flavor m1.large --count 20 --zone az1\n  crossfill try --flavor m1.large --host compute7\n  crossfill try --flavor m1.small --image debian-13 --hint group=$GROUP_UUID",
		Args:    noArgs,
	}
	var draft object.Draft
	flags := cmd.Flags()
	flavor := flags.String("flavor", "", "the flavor's `name` or ID")
	image := flags.String("image", "", "the image's `name` or ID, for its properties")
	hints := flags.StringArray("hint", nil, "a scheduler hint as `KEY=VALUE`; may be repeated")
	osCloud, host := osCloudFlag(cmd), hostFlag(cmd)
	flags.IntVar(&draft.Count, "count", 1, "how many servers")
	flags.StringVar(&draft.Zone, "zone", "", "the availability `zone`")
	flags.StringVar(&draft.ProjectID, "project", "", "the project's `ID`, where aggregates are kept for some projects")
	flags.BoolVar(&draft.FromVolume, "boot-from-volume", false, "the root disk is a volume, and takes no room on the host")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if *flavor == "" {
			return misuse(cmd, errors.New("try needs --flavor"))
		}
		return nil
	}
	format := formatFlag(cmd)

	asOperator(cmd, func(ctx context.Context, o *operator, _ []string) error {
		flavors, err := o.flavors(ctx, []string{*flavor})
		if err != nil {
			return err
		}
		draft.Flavor, draft.FlavorID, draft.PCI = flavors[0].Flavor, flavors[0].ID, o.pci
		if err := errors.Join(o.addHints(ctx, &draft, *hints), o.checkZone(ctx, draft.Zone), o.checkProject(ctx, draft.ProjectID), addImage(ctx, &draft, *osCloud, *image)); err != nil {
			return err
		}
		service, err := o.load(ctx)
		if err != nil {
			return err
		}
		o.warnOfOmissions(&draft)
		record, err := tryWithHost(ctx, service, &draft, *host)
		if err != nil {
			return err
		}
		if err := explain.Print(cmd.OutOrStdout(), *format, []explain.Record{*record}, record); err != nil || record.Outcome == explain.Selected {
			return err
		}
		return &exit{code: 1}
	})
	return cmd
}

// tryWithHost also says how the named host fares, if there is a name.
func tryWithHost(ctx context.Context, service *scheduler.Service, draft *object.Draft, name string) (*explain.Record, error) {
	if name == "" {
		return service.Try(ctx, draft)
	}
	host, err := service.FindHost(name)
	if err != nil {
		return nil, err
	}
	// This goes first, so that the decision too sees the host as it has just been read.
	standing, err := service.StandingFor(ctx, draft, host)
	if err != nil {
		return nil, err
	}
	record, err := service.Try(ctx, draft)
	if err == nil {
		record.Host, standing.Servers = standing, record.ServersOn(standing.Host)
	}
	return record, err
}

func (o *operator) addHints(ctx context.Context, draft *object.Draft, hints []string) (err error) {
	draft.Hints = map[string][]string{}
	for _, hint := range hints {
		key, value, found := strings.Cut(hint, "=")
		if !found {
			return fmt.Errorf("--hint %q is not KEY=VALUE", hint)
		}
		draft.Hints[key] = append(draft.Hints[key], value)
	}
	if group := draft.Hints["group"]; len(group) > 0 {
		if draft.Group, err = o.DB.Group(ctx, group[0]); err == nil && draft.Group == nil {
			return fmt.Errorf("there is no server group with the UUID %q: see `openstack server group list --all-projects`", group[0])
		}
	}
	return err
}

// checkZone stands in for nova-api: to the scheduler, an unknown zone sets no limit.
func (o *operator) checkZone(ctx context.Context, zone string) error {
	if zone == "" || zone == o.options.DefaultZone {
		return nil
	}
	aggregates, err := o.DB.Aggregates(ctx)
	for _, a := range aggregates {
		if a.Metadata["availability_zone"] == zone {
			return nil
		}
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("there is no zone %q: see `openstack availability zone list --compute`", zone)
}

func addImage(ctx context.Context, draft *object.Draft, osCloud, ref string) error {
	if ref == "" {
		return nil
	}
	client, err := cloud.Connect(ctx, osCloud)
	if err == nil {
		draft.Image.ID, draft.Image.DiskFormat, draft.Image.Properties, err = client.Image(ctx, ref)
	}
	return err
}
