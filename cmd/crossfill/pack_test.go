package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryCommandTakesAServerListWithFlavors(t *testing.T) {
	const (
		hosts   = "Hypervisor Hostname,vCPUs Used,vCPUs,Memory MB\na,2,4,8192\nb,2,4,8192\n"
		servers = "ID,Name,Status,Flavor,Host\n1,web,ACTIVE,small,a\n2,db,ACTIVE,small,b\n"
	)
	flavors := filepath.Join(t.TempDir(), "flavors.csv")
	if err := os.WriteFile(flavors, []byte("Name,RAM,VCPUs,Is Public\nsmall,4096,2,True\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"pack": `"hosts_used": 1`, "compare": `"policy": "actual"`, "drain a": `"vm": "web"`,
		"consolidate --spare 0": `"hosts_after": 1`, "redundancy": `"safe": true`, "maintain": `"vm": "db"`,
	} {
		args := scenarioArgs(t, hosts, servers, strings.Fields(command+" -f json")...)
		if out, err := simulate(append(args, "--flavors", flavors)...); err != nil || !strings.Contains(out, want) {
			t.Errorf("%s: %v; want %s in\n%s", command, err, want, out)
		}
		if _, err := simulate(args...); !strings.Contains(fmt.Sprint(err), "give that as --flavors") {
			t.Errorf("%s with no flavors: %v", command, err)
		}
		if _, err := simulate(strings.Fields(command + " --flavors f")...); !strings.Contains(fmt.Sprint(err), "give that list as --vms") {
			t.Errorf("%s with only flavors: %v", command, err)
		}
	}
}

func TestNoCellSteersTheTerminal(t *testing.T) {
	const name, header = "a\x1b[2J\u009b", "name,vcpus,ram_mb,host,"
	for _, vms := range []string{
		header + name + "\n" + name + ",1,1," + name,
		header + "\nvm,1," + name,
		header + "\n" + name + ",1,1\n" + name + ",1,1",
		header + "\n" + name + ",99,99," + name,
		header + "group,zone\nvm,1,1,other" + name + "," + name + "," + name,
	} {
		for _, command := range []string{"pack", "compare", "consolidate", "redundancy"} {
			for _, format := range []string{"table", "csv", "json"} {
				out, err := simulate(scenarioArgs(t, "name,vcpus,ram_mb\n"+name+",8,8\n", vms, command, "-f", format)...)
				if all := fmt.Sprint(out, err); strings.ContainsAny(all, "\x1b\u009b") {
					t.Errorf("%s -f %s printed %q", command, format, all)
				}
			}
		}
	}
}
