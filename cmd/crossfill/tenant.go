package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/tenant/cloud"
)

// cloudFlag gives a command its --os-cloud flag. The result signs in and does
// work, which the first Ctrl-C asks to stop and the second ends at once.
// afterInterrupt says what is then left in the cloud, and what to do.
func cloudFlag(cmd *cobra.Command, afterInterrupt string) func(work func(context.Context, cloud.API) error) error {
	name := osCloudFlag(cmd)
	return func(work func(context.Context, cloud.API) error) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		c, err := cloud.Connect(ctx, *name)
		if err == nil {
			err = work(ctx, c)
		}
		if err != nil && ctx.Err() != nil {
			return errors.New("interrupted; " + afterInterrupt)
		}
		return err
	}
}

func osCloudFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("os-cloud", "", "the `name` of a cloud in clouds.yaml (default $OS_CLOUD, else the OS_* variables)")
}
