package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/report"
	"nova-crossfill/internal/tenant/batch"
	"nova-crossfill/internal/tenant/cloud"
)

func newBatch() *cobra.Command {
	return newGroup("batch", "Boot or delete a list of servers that are placed as a whole",
		"  crossfill batch create examples/batch.yaml\n  crossfill batch delete examples/batch.yaml", newBatchCreate(), newBatchDelete())
}

func newBatchCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create FILE",
		Short: "Boot the servers of a batch file",
		Long: `Boot the servers of a batch file and wait for them. They are packed onto few
hosts, but the servers of an entry with "apart: true" each get another host.
If a quota is too small, nothing is created. Run it again after an interruption
or a failure, and it boots only the servers that are missing.`,
		Example: "  crossfill batch create examples/batch.yaml --os-cloud mine",
		Args:    oneArg,
	}
	format, asTenant := formatFlag(cmd), cloudFlag(cmd, "the servers that were created stay; run the same command again to go on, or `crossfill batch delete` to remove them")
	timeout := cmd.Flags().Duration("timeout", 10*time.Minute, "stop waiting when no server has finished booting for this long")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, err := batch.Load(args[0])
		if err != nil {
			return err
		}
		return asTenant(func(ctx context.Context, c cloud.API) error {
			booted, done := batch.Progress(cmd.ErrOrStderr(), "booting", b.Size())
			outcome, err := b.Create(ctx, c, batch.Options{Timeout: *timeout, Booted: booted})
			done()
			if err != nil {
				return err
			}
			if err := format.Print(cmd.OutOrStdout(), withFootnotes(outcomeTable(outcome, b.IsGrid()), *format), outcome); err != nil {
				return err
			}
			if n := outcome.Unfinished(); n > 0 {
				return fmt.Errorf("%d of %d servers are not up:\n  %s\n`crossfill batch delete` removes the batch", n, b.Size(), strings.Join(outcome.Advice, "\n  "))
			}
			return nil
		})
	}
	return cmd
}

func outcomeTable(o batch.Outcome, grid bool) report.Table {
	t := report.Table{Header: []string{"name", "id", "status", "host_id", "fault"}}
	for _, m := range o.Servers {
		t.Add(m.Name, m.ID, m.Status, fmt.Sprintf("%.8s", m.HostID), m.Fault)
	}
	t.Notes = []string{fmt.Sprintf("Servers up: %d of %d. Created now: %d. Hosts used: %d. Server group: %s.",
		len(o.Servers)-o.Unfinished(), len(o.Servers), o.Created, o.Hosts, o.Group)}
	if kept := len(o.Servers) - o.Created; kept > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Kept from an earlier run: %d. A change in the file applies to a server only after you delete that server.", kept))
	}
	if zones := countZones(o.Servers); grid && zones != "" {
		t.Notes = append(t.Notes, "Availability zones: "+zones)
	}
	if len(o.Apart) > 0 {
		t.Notes = append(t.Notes, "Kept apart, each in an anti-affinity group: "+strings.Join(slices.Sorted(maps.Keys(o.Apart)), ", "))
	}
	if len(o.Others) > 0 {
		t.Notes = append(t.Notes, "In the batch but not in its file, and left alone: "+strings.Join(o.Others, ", "))
	}
	return t
}

func countZones(servers []batch.Member) string {
	count := map[string]int{}
	for _, m := range servers {
		if m.Zone != "" {
			count[m.Zone]++
		}
	}
	var items []string
	for _, zone := range slices.Sorted(maps.Keys(count)) {
		items = append(items, fmt.Sprintf("%d in %s", count[zone], zone))
	}
	return strings.Join(items, ", ")
}

func newBatchDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete FILE",
		Short:   "Delete a batch's servers, their boot volumes and their groups",
		Example: "  crossfill batch delete examples/batch.yaml --os-cloud mine\n  crossfill batch delete --name shop --os-cloud mine",
	}
	format, asTenant := formatFlag(cmd), cloudFlag(cmd, "run the same command again to delete the rest")
	name := cmd.Flags().String("name", "", "the `name` of the batch, in place of FILE")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, err := batchToDelete(cmd, args, *name)
		if err != nil {
			return err
		}
		return asTenant(func(ctx context.Context, c cloud.API) error { return deleteBatch(ctx, cmd, c, b, *format) })
	}
	return cmd
}

func batchToDelete(cmd *cobra.Command, args []string, name string) (*batch.Batch, error) {
	switch {
	case name != "" && len(args) == 0:
		return batch.Named(name)
	case name != "" || len(args) != 1:
		return nil, misuse(cmd, errors.New("delete takes either one FILE or --name"))
	}
	b, err := batch.Load(args[0])
	if err != nil {
		return nil, fmt.Errorf("%w\nTo delete a batch without its file, use `%s --name NAME`", err, cmd.CommandPath())
	}
	return b, nil
}

func deleteBatch(ctx context.Context, cmd *cobra.Command, c cloud.API, b *batch.Batch, format report.Format) error {
	gone, done := batch.Progress(cmd.ErrOrStderr(), "deleting", b.Size())
	deleted, err := b.Delete(ctx, c, gone)
	done()
	if err != nil {
		return err
	}
	t := report.Table{Header: []string{"name", "id", "status"}, Notes: []string{fmt.Sprintf("Servers deleted: %d.", len(deleted))}}
	for _, m := range deleted {
		t.Add(m.Name, m.ID, m.Status)
	}
	if len(deleted) == 0 { // A wrong name or project must not pass for a batch that has gone.
		t.Notes = append(t.Notes, fmt.Sprintf("Project %s has no server of a batch named %q.", c.Project(), b.Name))
		if others, _ := batch.InProject(ctx, c); len(others) > 0 {
			t.Notes = append(t.Notes, "Its batches are: "+strings.Join(others, ", "))
		}
	}
	return format.Print(cmd.OutOrStdout(), t, struct {
		Batch   string         `json:"batch"`
		Servers []batch.Member `json:"servers"`
	}{b.Name, deleted})
}
