package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/core/option"
	"nova-crossfill/internal/report"
	"nova-crossfill/internal/service/siterules"
	"nova-crossfill/internal/study/sheet"
	"nova-crossfill/internal/study/sim"
)

const filesHelp = `Both files are CSV with the columns name, vcpus and ram_mb, and optionally count,
disk_gb, bandwidth_mbps and resource classes such as VGPU. Hosts may have
cpu_allocation_ratio, ram_allocation_ratio, reserved_ram_mb, site, traits and
aggregates. VMs may have arrive_s, leave_s, group, group_policy, zone, project,
flavor, traits, extra_specs and host.

The OpenStack client's lists can be used as they are:
  --hosts    openstack --os-compute-api-version 2.87 hypervisor list --long -f csv
  --vms      openstack server list --all-projects --long -f csv
  --flavors  openstack flavor list --all --long -f csv
A flavor list as --vms is one VM of each flavor.

Policies:
  ram        nova's RAM weigher alone
  nova       nova's default weighers, which spread
  nova-pack  nova tuned to pack
  paper      the cross-fill procedure as published
  crossfill  the service's weigher, one VM at a time
  batch      the optimiser, told of all the VMs that arrive together`

// scenarioFlags are those that pack and compare share.
type scenarioFlags struct {
	hosts, vms, flavors, rules string
	q                          float64
}

func (f *scenarioFlags) paths() sheet.Files {
	return sheet.Files{Hosts: f.hosts, VMs: f.vms, Flavors: f.flavors}
}

func (f *scenarioFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.hosts, "hosts", "", "the hosts, as a CSV `file`")
	cmd.Flags().StringVar(&f.vms, "vms", "", "the VMs, as a CSV `file`")
	cmd.Flags().StringVar(&f.flavors, "flavors", "", "the sizes for --vms if that is from 'openstack server list', as a CSV `file` from 'openstack flavor list'")
	cmd.Flags().StringVar(&f.rules, "rules", "", "a `file` of the site's own rules, as in [crossfill] rules_file")
	cmd.Flags().Float64Var(&f.q, "q", 1, "the `share` of a host that crossfill and batch fill before they prefer others")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.flavors != "" && f.vms == "" {
			return errors.New("--flavors gives the sizes of a server list: give that list as --vms")
		}
		if !option.ValidQ(f.q) {
			return fmt.Errorf("--q is %v: use a share above 0 and at most 1, such as 0.9", f.q)
		}
		return nil
	}
}

// applyRules has the scenarios obey --rules.
func (f *scenarioFlags) applyRules(scenarios ...*sim.Scenario) error {
	if f.rules == "" {
		return nil
	}
	file, err := siterules.ReadFile(f.rules)
	if err != nil {
		return err
	}
	for _, s := range scenarios {
		s.UseRules(file)
	}
	return nil
}

// budgetFlags let a replay consolidate.
type budgetFlags struct {
	moves float64
	spare int
}

const mostMovesPer100Boots = 1000

func (f *budgetFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.moves, "moves-per-100-boots", 0, "let crossfill consolidate, with this `number` of live migrations for each 100 boots")
	cmd.Flags().IntVar(&f.spare, "spare", 0, "with moves, the `number` of host failures that the hosts left in use must be able to absorb")
}

func (f *budgetFlags) giveTo(s *sim.Scenario) error {
	if !(f.moves >= 0 && f.moves <= mostMovesPer100Boots) {
		return fmt.Errorf("--moves-per-100-boots is %v: use 0 to %d", f.moves, mostMovesPer100Boots)
	}
	s.AllowMoves(f.moves, f.spare)
	return checkSpare(f.spare)
}

func newPack() *cobra.Command {
	var files scenarioFlags
	var budget budgetFlags
	var policyName string
	cmd := &cobra.Command{
		Use:     "pack --hosts FILE --vms FILE",
		Short:   "Place the VMs of a file on the hosts of a file, with no cloud",
		Long:    "Place the VMs of a file on the hosts of a file, with no cloud.\n\n" + filesHelp,
		Example: "  crossfill pack --hosts hosts.csv --vms vms.csv\n  crossfill pack --hosts hosts.csv --vms vms.csv --policy nova-pack -f json",
		Args:    noArgs,
	}
	files.addTo(cmd)
	budget.addTo(cmd)
	cmd.Flags().StringVar(&policyName, "policy", "", "the `policy` (default batch, or crossfill if the VMs arrive over time)")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if files.hosts == "" || files.vms == "" {
			return errors.New("pack needs --hosts and --vms: see crossfill pack --help for their columns")
		}
		var policy sim.Policy
		if policyName != "" {
			if policy, err = sim.PolicyNamed(policyName); err != nil {
				return err
			}
		}
		scenario, err := sim.LoadFiles(files.paths())
		if err != nil {
			return err
		}
		scenario.Q = files.q
		if err := errors.Join(budget.giveTo(scenario), files.applyRules(scenario)); err != nil {
			return err
		}
		progress := report.NewProgress(cmd.ErrOrStderr(), "placing", len(scenario.VMs))
		packing, err := scenario.Pack(policy, progress.Add)
		progress.Done()
		if err != nil {
			return err
		}
		return format.Print(cmd.OutOrStdout(), packing.Table(), packing)
	}
	return cmd
}
