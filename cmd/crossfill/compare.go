package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"nova-crossfill/internal/report"
	"nova-crossfill/internal/service/settings"
	"nova-crossfill/internal/study/sheet"
	"nova-crossfill/internal/study/sim"
)

const maxSeeds, maxWatts = 100, 100_000

type compareFlags struct {
	scenarioFlags
	budget       budgetFlags
	config       configFlags
	watts        float64
	policies     []string
	generate     bool
	fleet, seeds int
	mix          string
	load         float64
}

func newCompare() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "Show how many hosts crossfill and nova use for the same VMs, with no cloud",
		Long: "Show how many hosts crossfill and nova use for the same VMs, with no cloud.\n" +
			"With no arguments it runs a built-in example.\n\n" + filesHelp,
		Example: `  crossfill compare
  crossfill compare --hosts hosts.csv --vms vms.csv --html report.html
  crossfill compare --hosts mine/hosts.csv --vms mine/vms.csv --config-file /etc/nova/nova.conf --watts 150
  crossfill compare --generate --fleet 200 --mix 2x4=3,4x32,16x64 --seeds 10`,
		Args: noArgs,
	}
	f.addTo(cmd)
	f.budget.addTo(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.policies, "policies", []string{"ram", "paper", "batch"}, "the `policies` to run besides nova, nova-pack and crossfill")
	flags.BoolVar(&f.generate, "generate", false, "draw the VMs at random, for --hosts or for a made-up fleet")
	flags.IntVar(&f.fleet, "fleet", 60, "with --generate, the number of `hosts`, in three shapes")
	flags.StringVar(&f.mix, "mix", "mixed", "with --generate, the `flavors`: general, compute, memory, mixed, or VCPUSxRAM_GB=WEIGHT,...")
	flags.Float64Var(&f.load, "load", 0.6, "with --generate, the `share` of the fleet that the VMs ask for")
	flags.IntVar(&f.seeds, "seeds", 5, "with --generate, the `number` of draws")
	flags.Float64Var(&f.watts, "watts", 0, "what an idle host draws, in `watts`, to give the saving in kWh")
	f.config.add(flags)
	flags.Lookup("config-file").Usage = "a nova.conf `FILE` whose filters, multipliers and q to run; may be repeated (default: nova's defaults)"
	cmd.MarkFlagsMutuallyExclusive("fleet", "hosts")
	format, files := formatFlag(cmd), chartFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		for _, name := range []string{"fleet", "mix", "load", "seeds"} {
			f.generate = f.generate || flags.Changed(name)
		}
		if !flags.Changed("q") {
			f.q = 0 // The config's stands.
		}
		comparison, err := f.compare(cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		// The figures come first, so that a bad path does not lose them.
		if err := printComparison(cmd.OutOrStdout(), *format, comparison); err != nil {
			return err
		}
		return files.save(comparison.Page(), comparison.Chart())
	}
	return cmd
}

func (f *compareFlags) compare(stderr io.Writer) (*sim.Comparison, error) {
	if !(f.watts >= 0 && f.watts <= maxWatts) {
		return nil, fmt.Errorf("--watts is %v: use what one idle host draws, such as 150", f.watts)
	}
	var policies []sim.Policy
	for _, name := range f.policies {
		policy, err := sim.PolicyNamed(name)
		if err != nil {
			return nil, err
		}
		policies = append(policies, policy)
	}
	if f.budget.moves > 0 {
		policies = append(policies, sim.Consolidated)
	}
	policies = sim.ToCompare(policies)
	scenarios, source, err := f.scenarios()
	if err == nil {
		err = f.configure(scenarios)
	}
	if err == nil {
		err = f.applyRules(scenarios...)
	}
	if err != nil {
		return nil, err
	}
	steps := 0
	for _, s := range scenarios {
		s.Q, steps = f.q, steps+len(s.VMs)*len(policies)
		if err := f.budget.giveTo(s); err != nil {
			return nil, err
		}
	}
	progress := report.NewProgress(stderr, "placing", steps)
	defer progress.Done()
	comparison := &sim.Comparison{Source: source, Watts: f.watts}
	for _, s := range scenarios {
		trial, err := s.Try(policies, progress.Add)
		if err != nil {
			return nil, err
		}
		comparison.Trials = append(comparison.Trials, trial)
	}
	return comparison, nil
}

func (f *compareFlags) configure(scenarios []*sim.Scenario) error {
	if len(f.config.sources) == 0 {
		return nil
	}
	config, err := f.config.load()
	if err != nil {
		return err
	}
	f.rules = cmp.Or(f.rules, settings.Site(config).File)
	rules, leftOut, err := settings.ForReplay(config)
	for _, s := range scenarios {
		s.Configure(rules, leftOut)
	}
	return err
}

func (f *compareFlags) scenarios() (scenarios []*sim.Scenario, source string, err error) {
	switch {
	case f.generate && f.vms != "":
		return nil, "", errors.New("--generate and its options draw the VMs: leave out either them or --vms")
	case f.generate:
		scenarios, err = f.generated(f.seeds)
		return scenarios, fmt.Sprintf("drawn from the mix %q to a load of %v", f.mix, f.load), err
	case f.hosts == "" && f.vms == "":
		scenarios, err = f.generated(1)
		return scenarios, "the built-in example (made-up hosts of three shapes; give --hosts and --vms for your own)", err
	case f.hosts == "" || f.vms == "":
		return nil, "", errors.New("give both --hosts and --vms, or --generate, or nothing for the built-in example")
	}
	s, err := sim.LoadFiles(f.paths())
	return []*sim.Scenario{s}, "from " + filepath.Base(f.vms) + " and " + filepath.Base(f.hosts), err
}

func (f *compareFlags) generated(seeds int) ([]*sim.Scenario, error) {
	if seeds < 1 || seeds > maxSeeds {
		return nil, fmt.Errorf("--seeds is %d: use 1 to %d", seeds, maxSeeds)
	}
	if !(f.load > 0 && f.load <= 2) {
		return nil, fmt.Errorf("--load is %v: use a share above 0 and at most 2, such as 0.6", f.load)
	}
	mix, err := sim.ParseMix(f.mix)
	if err != nil {
		return nil, fmt.Errorf("--mix: %w", err)
	}
	var (
		hosts []sheet.Host
		notes []string
	)
	if f.hosts != "" {
		hosts, notes, err = sheet.ReadHosts(f.hosts)
	} else {
		hosts, err = sim.Fleet(f.fleet)
	}
	if err != nil {
		return nil, err
	}
	var scenarios []*sim.Scenario
	for seed := range seeds {
		vms, err := mix.Draw(hosts, f.load, uint64(seed+1))
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, sim.New(hosts, vms, notes...))
	}
	return scenarios, nil
}

func printComparison(w io.Writer, format report.Format, c *sim.Comparison) error {
	if format != report.AsTable {
		return format.Print(w, c.Flat(), c.JSON())
	}
	hosts, resources := c.Tables()
	hosts.Title, hosts.Notes = c.Describe(), append(hosts.Notes, "")
	return errors.Join(format.Print(w, hosts, nil), format.Print(w, resources, nil))
}
