package main

import (
	"context"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/operator/plans"
)

func newRedundancy() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "redundancy [HOST...]",
		Short: "Say whether the servers of each host and zone would find a place if it were lost",
		Long: "Try the loss of each host and each zone: its servers are evacuated to any enabled host, and no other server moves.\n" +
			"Given a host, print its evacuations in order. Nothing is changed.",
		Example: "  crossfill redundancy\n  crossfill redundancy compute7",
	}
	asPlanner(cmd, func(ctx context.Context, p *planning, hosts []string) error {
		c, err := p.look(ctx, nil)
		if err == nil {
			err = checkHosts(c, hosts)
		}
		if err != nil {
			return err
		}
		shown := plans.NewRedundancy(c, hosts, p.notes)
		return p.print(shown.Table(), shown, nil)
	})
	return cmd
}
