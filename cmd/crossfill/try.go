package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/operator/decisions"
	"nova-crossfill/internal/operator/source"
	"nova-crossfill/internal/service/explain"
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
	var boot decisions.Boot
	flags := cmd.Flags()
	flags.StringVar(&boot.Flavor, "flavor", "", "the flavor's `name` or ID")
	flags.StringVar(&boot.Image, "image", "", "the image's `name` or ID, for its properties")
	flags.StringArrayVar(&boot.Hints, "hint", nil, "a scheduler hint as `KEY=VALUE`; may be repeated")
	osCloud, host := osCloudFlag(cmd), hostFlag(cmd)
	flags.IntVar(&boot.Draft.Count, "count", 1, "how many servers")
	flags.StringVar(&boot.Draft.Zone, "zone", "", "the availability `zone`")
	flags.StringVar(&boot.Draft.ProjectID, "project", "", "the project's `ID`, where aggregates are kept for some projects")
	flags.BoolVar(&boot.Draft.FromVolume, "boot-from-volume", false, "the root disk is a volume, and takes no room on the host")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if boot.Flavor == "" {
			return misuse(cmd, errors.New("try needs --flavor"))
		}
		return nil
	}
	format := formatFlag(cmd)

	asOperator(cmd, func(ctx context.Context, l *source.Live, _ []string) error {
		boot.OSCloud, boot.Host = *osCloud, *host
		record, err := decisions.Try(ctx, l, boot)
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
