package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/study/sheet"
	"nova-crossfill/internal/tenant/workflow"
	"nova-crossfill/internal/tenant/workflow/forecast"
	"nova-crossfill/internal/tenant/workflow/plan"
)

type workflowPlanFlags struct {
	hosts, method                        string
	slack, bandwidth, hostRate, linkRate float64
	detection                            time.Duration
}

func newWorkflowPlan() *cobra.Command {
	var flags workflowPlanFlags
	cmd := &cobra.Command{
		Use:   "plan FILE --hosts HOSTS.csv",
		Short: "Schedule a workflow on a list of hosts, and replay every failure; needs no cloud",
		Long: `Give each task a primary and a backup, so that the workflow completes whichever
one host fails, and replay every such failure to check it.

FILE is crossfill's YAML form or WfCommons WfFormat 1.0 to 1.5. The hosts file is
CSV with name, vcpus and ram_mb, and optionally count, speed, failures_per_hour and
bandwidth_mbps.`,
		Example: "  crossfill workflow plan examples/survey.yaml --hosts examples/survey-hosts.csv --html plan.html",
		Args:    oneArg,
	}
	format, charts := formatFlag(cmd), chartFlags(cmd)
	cmd.Flags().StringVar(&flags.hosts, "hosts", "", "the hosts CSV `file`")
	cmd.Flags().StringVar(&flags.method, "method", string(plan.Auto), "auto, rsdrs (the paper's procedure), heft (no backups) or naive")
	cmd.Flags().Float64Var(&flags.slack, "slack", plan.DefaultSlack, "for rsdrs and naive, the share of its run time by which a task may finish later on a more reliable host")
	cmd.Flags().DurationVar(&flags.detection, "detection", 0, "how long after a primary's planned end its loss is known, such as 30s")
	cmd.Flags().Float64Var(&flags.bandwidth, "bandwidth-mbps", workflow.DefaultBandwidth/bytesPerMbit, "the link speed of hosts for which the file gives none")
	cmd.Flags().Float64Var(&flags.hostRate, "failures-per-hour", 1e-5, "the failure rate of hosts for which the file gives none")
	cmd.Flags().Float64Var(&flags.linkRate, "link-failures-per-hour", 0, "the failure rate of a transfer under way")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := flags.check(cmd.Flags().Changed("slack")); err != nil {
			return err
		}
		problem, err := flags.problem(args[0])
		if err != nil {
			return err
		}
		result, err := forecast.Make(problem, plan.Options{Method: plan.Method(flags.method), Slack: flags.slack, Detection: flags.detection.Seconds()})
		if err != nil {
			return fmt.Errorf("%s on %s: %w", args[0], flags.hosts, err)
		}
		if err := format.Print(cmd.OutOrStdout(), result.Table(), result); err != nil || *charts == (chartFiles{}) {
			return err
		}
		return charts.save(result.Page(), result.Gantt())
	}
	return cmd
}

const bytesPerMbit = 1e6 / 8

func (f *workflowPlanFlags) check(slackGiven bool) error {
	method := plan.Method(f.method)
	switch {
	case f.hosts == "":
		return errors.New("name the hosts file with --hosts")
	case !slices.Contains([]plan.Method{plan.Auto, plan.RSDRS, plan.HEFT, plan.Naive}, method):
		return fmt.Errorf("--method %q is unknown; use auto, rsdrs, heft or naive", f.method)
	case slackGiven && (method == plan.Auto || method == plan.HEFT):
		return fmt.Errorf("--method %s takes no --slack; add --method rsdrs", method)
	case f.detection < 0:
		return errors.New("--detection must not be negative")
	}
	return cmp.Or(
		flagBetween("slack", f.slack, 0, 1e9),
		flagBetween("bandwidth-mbps", f.bandwidth, 0.001, 1e9),
		flagBetween("failures-per-hour", f.hostRate, 0, 1e9),
		flagBetween("link-failures-per-hour", f.linkRate, 0, 1e9))
}

func (f *workflowPlanFlags) problem(path string) (*workflow.Problem, error) {
	flow, err := workflow.Load(path)
	if err != nil {
		return nil, err
	}
	hosts, _, err := sheet.ReadHosts(f.hosts)
	if err != nil {
		return nil, err
	}
	problem := &workflow.Problem{Workflow: flow, LinkFailuresPerHour: f.linkRate}
	for _, host := range hosts {
		// Near zero, run times overflow; far above, they vanish in the rounding of start times.
		if host.Speed < 1e-3 || host.Speed > 1e4 {
			return nil, fmt.Errorf("%s: host %q has speed %g; give speeds from 0.001 to 10000, with 1 for the hosts that the run times are for", f.hosts, host.Name, host.Speed)
		}
		problem.Hosts = append(problem.Hosts, workflow.Host{
			Name:            host.Name,
			Cores:           int(host.Total.Of(model.VCPU)),
			Speed:           host.Speed,
			Bandwidth:       cmp.Or(float64(host.Total.Of(model.Bandwidth)), f.bandwidth) * bytesPerMbit,
			FailuresPerHour: *cmp.Or(host.FailuresPerHour, &f.hostRate),
		})
	}
	return problem, nil
}
