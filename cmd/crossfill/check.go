package main

import (
	"fmt"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"

	"nova-crossfill/internal/preflight"
	"nova-crossfill/internal/report"
)

// unexpected keeps a wrong flag or a panic from passing for the verdict of a check.
func unexpected(err error) error {
	if err == nil {
		return nil
	}
	return &exit{code: 255, cause: err}
}

func newCheck() *cobra.Command {
	var files configFlags
	command := &cobra.Command{
		Use:   "check",
		Short: "Say whether crossfill can serve this cloud, and what would change",
		Long: "Read nova.conf, try the broker, the databases and Placement, and list what crossfill would do differently,\n" +
			"what it cannot do, and the settings that work against packing. Nothing is changed.\n\n" +
			"The exit code is 0 if all is well, 1 for warnings, 2 for a failure that blocks the swap, and 255 for an unexpected error.",
		Example: "  sudo -u nova crossfill check --config-file /etc/nova/nova.conf",
		Args: func(command *cobra.Command, args []string) error {
			return unexpected(cobra.NoArgs(command, args))
		},
	}
	files.add(command.Flags())
	offline := command.Flags().Bool("offline", false, "only read the config, and connect to nothing")
	format := formatFlag(command)
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return unexpected(err) })
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = unexpected(fmt.Errorf("unexpected error: %v", cause))
			}
		}()
		findings := preflight.Run(command.Context(), files.load, *offline)
		table := report.Table{Header: []string{"Check", "Result", "Details"}}
		for _, f := range findings {
			if *format == report.AsTable {
				f.Details = text.WrapSoft(f.Details, 90)
			}
			table.Add(f.Check, f.Result, f.Details)
		}
		if err := format.Print(command.OutOrStdout(), table, findings); err != nil {
			return unexpected(err)
		}
		if code := findings.ExitCode(); code != 0 {
			return &exit{code: code}
		}
		return nil
	}
	return command
}
