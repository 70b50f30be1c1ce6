package main

import (
	"context"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/operator/status"
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say on one screen how the cloud is, and what to do next",
		Long: "For each zone: the hosts in use, idle and off; what is allocated and really used; the hot hosts;\n" +
			"whether a host can be lost; and the days until it is full. Nothing is changed.",
		Example: "  crossfill status\n  crossfill status --html status.html\n" +
			"  crossfill status --hosts hosts.csv --vms vms.csv --use use.csv.gz",
		Args: noArgs,
	}
	p := asPlanner(cmd, func(ctx context.Context, p *planning, _ []string) error {
		c, disabled, err := p.read(ctx)
		if err != nil {
			return err
		}
		return p.print(status.Read(ctx, p.source, c, disabled), "Status of the cloud")
	})
	cmd.Flags().StringVar(&p.html, "html", "", "also draw hosts against time as a heat map, in this `file`")
	return cmd
}
