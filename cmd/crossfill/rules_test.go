package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nova-crossfill/internal/core/site"
)

func TestCommandsOnFilesObeyRules(t *testing.T) {
	const (
		hosts = "name,vcpus,ram_mb,count\nh,8,8192,4\n"
		vms   = "name,vcpus,ram_mb,project,host\na,3,1024,red,h-1\nb,3,1024,red,h-2\n"
	)
	config := filepath.Join(t.TempDir(), "nova.conf")
	if err := os.WriteFile(config, []byte("[crossfill]\nrules_file = ../../examples/rules.yaml\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	// The example's limit on a project's share keeps the two apart.
	for command, figure := range map[string]string{"pack": "hosts_used", "pack --policy crossfill": "hosts_used", "consolidate --spare 0": "hosts_after"} {
		for flags, want := range map[string]int{"": 1, "--rules ../../examples/rules.yaml": 2} {
			out, err := simulate(scenarioArgs(t, hosts, vms, strings.Fields(command+" -f json "+flags)...)...)
			if err != nil || !strings.Contains(out, fmt.Sprintf("%q: %d", figure, want)) {
				t.Errorf("%s %s: %v; want %d hosts in\n%s", command, flags, err, want, out)
			}
		}
	}
	plain, _ := simulate(scenarioArgs(t, hosts, vms, "compare", "-f", "csv")...)
	named, _ := simulate(scenarioArgs(t, hosts, vms, "compare", "-f", "csv", "--rules", "../../examples/rules.yaml")...)
	configured, err := simulate(scenarioArgs(t, hosts, vms, "compare", "-f", "csv", "--config-file", config)...)
	peak := func(out string) string {
		_, row, _ := strings.Cut(out, "\ncrossfill,")
		return strings.Join(strings.Split(row, ",")[:4], ",")
	}
	if err != nil || peak(named) == peak(plain) || peak(named) != peak(configured) {
		t.Errorf("%v; with no rules, with --rules and with rules_file:\n%s\n%s\n%s", err, plain, named, configured)
	}
}

func TestARuleThatFailsFailsThePlan(t *testing.T) {
	const (
		hosts = "name,vcpus,ram_mb,count\nh,8,8192,4\n"
		vms   = "name,vcpus,ram_mb,host\na,3,1024,h-1\nb,3,1024,h-2\n"
		rule  = "version: 1\nrules:\n  - name: by-rack\n    filter: host.metadata[\"rack\"] == \"r1\"\n    reason: far\n"
	)
	rules := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(rules, []byte(rule), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"drain h-1", "maintain", "consolidate", "power", "redundancy"} {
		out, err := simulate(scenarioArgs(t, hosts, vms, append(strings.Fields(command), "--rules", rules)...)...)
		if _, failed := errors.AsType[*site.Failure](err); !failed || out != "" {
			t.Errorf("%s gives %v, want the rule's failure and no plan:\n%s", command, err, out)
		}
	}
}
