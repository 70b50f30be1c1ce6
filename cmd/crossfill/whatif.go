package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/core/whatif"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/openstack/nova/object"
	"nova-crossfill/internal/operator/plans"
	"nova-crossfill/internal/report"
	"nova-crossfill/internal/service/scheduler"
)

// whatIf is the flags that suppose another cloud.
type whatIf struct {
	// Question is set before the command runs.
	whatif.Question
	project string
}

// whatIfFlags follows whatever sets the command's RunE.
func whatIfFlags(cmd *cobra.Command, w *whatIf, mixUsage string) {
	flags := cmd.Flags()
	without := flags.StringSlice("without", nil, "suppose that this `HOST` is gone, and its servers are on the others; may be repeated")
	add := flags.StringSlice("add", nil, "suppose N more empty hosts like this one, as `HOST=N`; may be repeated")
	ratios := flags.StringSlice("ratio", nil, "suppose this allocation ratio on every host, as `CLASS=RATIO`; may be repeated")
	mix := flags.StringSlice("mix", nil, mixUsage+", as `FLAVOR=N,...`")
	flags.StringVar(&w.project, "project", "", "the project's `ID`, where aggregates are kept for some projects")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if w.Question, err = whatif.Parse(*without, *add, *ratios, *mix); err != nil {
			return err
		}
		return run(cmd, args)
	}
}

func (w *whatIf) checkHosts(hosts []*model.Host) error {
	names := slices.Concat(w.Without, w.Models())
	for _, h := range hosts {
		if h.Facts.HypervisorType == "ironic" && (slices.Contains(names, h.Name) || slices.Contains(names, h.Node)) {
			return fmt.Errorf("%s is bare metal, which --without and --add do not take", h.Label())
		}
	}
	return checkHosts(&moves.Cloud{State: model.State{Hosts: hosts}}, names)
}

// read takes from a service that has loaded what the question needs of the hosts.
func (w *whatIf) read(ctx context.Context, o *operator, service *scheduler.Service) (whatif.Unreserved, error) {
	if err := w.checkHosts(service.Hosts()); err != nil {
		return nil, err
	}
	if err := o.checkProject(ctx, w.project); err != nil {
		return nil, err
	}
	return service.ReadForQuestion(ctx, w.Question)
}

func (w *whatIf) filler(ctx context.Context, o *operator, service *scheduler.Service, flavor db.Flavor) (whatif.Flavor, error) {
	draft := &object.Draft{Flavor: flavor.Flavor, FlavorID: flavor.ID, Count: 1, ProjectID: w.project, PCI: o.pci}
	o.warnOfOmissions(draft)
	return service.Filler(ctx, draft)
}

// printSupposed is for CSV, which has no place for it.
func printSupposed(stderr io.Writer, format report.Format, supposed *plans.Supposed) {
	if format == report.AsCSV && supposed != nil {
		frame := supposed.Frame(report.Table{})
		for _, line := range append([]string{frame.Title}, frame.Notes...) {
			fmt.Fprintln(stderr, report.Printable(line))
		}
	}
}
