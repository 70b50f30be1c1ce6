package main

import (
	"encoding/csv"
	"encoding/json"
	"html"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// simulate runs a command that needs no cloud, and returns its stdout.
func simulate(args ...string) (string, error) {
	var stdout strings.Builder
	root := newRoot()
	root.SetOut(&stdout)
	root.SetArgs(args)
	err := root.Execute()
	return stdout.String(), err
}

func simulated[T any](t *testing.T, args ...string) T {
	t.Helper()
	var result T
	out, err := simulate(append(args, "-f", "json")...)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(out), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// scenarioArgs writes the two files, and adds their flags to args.
func scenarioArgs(t *testing.T, hosts, vms string, args ...string) []string {
	t.Helper()
	for flag, text := range map[string]string{"hosts": hosts, "vms": vms} {
		path := filepath.Join(t.TempDir(), flag+".csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--"+flag, path)
	}
	return args
}

const threeHosts = "name,count,vcpus,ram_mb\nnode,3,10,10\n"

type compared struct {
	LowerBound int `json:"lower_bound"`
	Policies   []struct {
		Policy    string                   `json:"policy"`
		HostsUsed int                      `json:"hosts_used"`
		Unplaced  int                      `json:"unplaced"`
		OverSeeds struct{ Each []float64 } `json:"over_seeds"`
	} `json:"policies"`
}

func TestPackPrintsWhatScriptsRelyOn(t *testing.T) {
	args := scenarioArgs(t, threeHosts, "name,vcpus,ram_mb\n=a,10,1\nhuge,1,11\n", "pack")
	got := simulated[map[string]any](t, args...)
	for field, want := range map[string]any{
		"policy": "batch", "hosts_used": 1.0, "lower_bound": 1.0, "unplaced": []any{"huge"},
		"placements": []any{map[string]any{"vm": "=a", "host": "node-1"}},
	} {
		if diff := cmp.Diff(want, got[field]); diff != "" {
			t.Errorf("%s: %s", field, diff)
		}
	}
	const want = "vm,host,why unplaced\n'=a,node-1,\nhuge,,too large for any host: lacks MEMORY_MB\n"
	if out, err := simulate(append(args, "-f", "csv")...); out != want {
		t.Errorf("got %q, %v", out, err)
	}

	got = simulated[map[string]any](t, scenarioArgs(t, threeHosts, "name,vcpus,ram_mb,arrive_s\na,1,1,0\nb,1,1,5\n", "pack")...)
	if got["policy"] != "crossfill" || !cmp.Equal(got["unplaced"], []any{}) {
		t.Errorf("a trace gives %v", got)
	}
}

func TestCompareMarksTheSwapAndItsSaving(t *testing.T) {
	args := scenarioArgs(t, threeHosts, "name,count,vcpus,ram_mb\nvm,6,3,3\n", "compare", "--policies", "batch")
	got, used := simulated[compared](t, args...), map[string]int{}
	for _, p := range got.Policies {
		used[p.Policy] = p.HostsUsed
	}
	if want := map[string]int{"nova": 3, "nova-pack": 2, "crossfill": 2, "batch": 2}; got.LowerBound != 2 || !cmp.Equal(used, want) {
		t.Errorf("got %+v", got)
	}
	out, _ := simulate(args...)
	for _, want := range []string{"crossfill *", "33.3% fewer hosts than nova, and as many hosts as nova-pack", "up to 3 VMs on one host", "0.90 of vCPU"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
	out, _ = simulate(append(args, "-f", "csv")...)
	if rows, err := csv.NewReader(strings.NewReader(out)).ReadAll(); err != nil || len(rows) != 5 || !cmp.Equal(rows[3][:3], []string{"crossfill", "2", "2"}) {
		t.Errorf("%v in\n%s", err, out)
	}
}

// These are the samples of docs/comparing.md.
const (
	sampleHosts = "name,count,vcpus,ram_mb,disk_gb,cpu_allocation_ratio\nnode,20,64,262144,2000,4\n"
	sampleVMs   = "name,count,vcpus,ram_mb,disk_gb,arrive_s,leave_s\nweb,40,2,4096,20,0,\nbuild,200,8,16384,80,600,4200\n"
)

// wantInReport looks for each text in the output and the page of a comparison.
func wantInReport(t *testing.T, args []string, wants ...string) (page string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	out, err := simulate(append(args, "--html", path)...)
	if err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range wants {
		if !strings.Contains(out+string(written), want) {
			t.Errorf("no %q in the page, or in\n%s", want, out)
		}
	}
	return string(written)
}

func TestCompareHeadlinesThePeakOfATraceAndNamesItsMean(t *testing.T) {
	// With no overcommit, RAM alone decides the counts.
	const hosts = "name,count,vcpus,ram_mb,disk_gb\nnode,20,256,262144,2000\n"
	args := scenarioArgs(t, hosts, sampleVMs, "compare")
	page := wantInReport(t, args,
		"at the peak: 30.0% fewer hosts than nova,", "As a mean over 4200 seconds: 39.3% fewer hosts than nova,",
		"<b>30.0% fewer hosts at the peak</b>", "as a mean over 4200 seconds, 39.3% fewer hosts<",
		"crossfill: 14 · mean 12.1", "lower bound: 14<", "crossfill: 14 at 600", "crossfill: 1 at 4200")
	if steps := regexp.MustCompile(`points="(\S+ ){5}"[^>]*><title>crossfill<`); !steps.MatchString(page) {
		t.Error("crossfill's line is not a step up and a step down")
	}

	got := simulated[struct {
		Swap     map[string]any
		Policies []map[string]any
	}](t, args...)
	const mean = (600*1 + 3600*14) / 4200.
	want := map[string]any{
		"policy": "crossfill", "saving_vs_nova": 1 - mean/20, "saving_vs_nova_pack": 0., "peak_saving_vs_nova": 0.3, "peak_saving_vs_nova_pack": 0.,
	}
	maps.DeleteFunc(got.Swap, func(field string, _ any) bool { return strings.HasPrefix(field, "vs_") })
	if diff := cmp.Diff(want, got.Swap, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Error(diff)
	}
	if p := got.Policies[4]; p["mean_hosts_used"] != mean || p["mean_hosts_to_last_arrival"] != 1. {
		t.Errorf("got %v", p)
	}
	if out, _ := simulate(append(args, "-f", "csv")...); !strings.Contains(out, ",peak saving vs nova-pack %,") || !strings.HasSuffix(out, ",39.3,0.0,30.0,0.0,\n") {
		t.Errorf("got\n%s", out)
	}
}

func TestCompareCountsTheLastToArriveInASnapshot(t *testing.T) {
	const vms = "name,vcpus,ram_mb,arrive_s,leave_s\na,1,1,0,\nb,1,1,10,\nc,1,1,20,\n"
	wantInReport(t, scenarioArgs(t, threeHosts, vms, "compare"),
		"at the peak: 66.7% fewer hosts than nova,", "As a mean over 30 seconds: 50.0% fewer hosts than nova,")
}

func TestTheHeadlineTellsOfRefusals(t *testing.T) {
	wantInReport(t, scenarioArgs(t, threeHosts, "name,count,vcpus,ram_mb\nsmall,3,1,1\nwhole,3,10,10\n", "compare"), "VMs refused: 1 against 3")
}

func TestWhenNothingFitsTheLikelyCauseIsNamed(t *testing.T) {
	for _, c := range []struct{ hosts, vms, want string }{
		{sampleVMs, sampleHosts, `"node-1" asks for 64 VCPU, and no host has more than 8; if the files are swapped, use --hosts `},
		{"name,vcpus,ram_mb\nin-gb,64,256\n", sampleVMs, "4096 MEMORY_MB, and no host has more than 256; check that both files use the same unit"},
		{threeHosts, "name,vcpus,ram_mb,VGPU\ngpu,1,1,1\n", `"gpu" asks for VGPU, which no host has`},
		{"name,vcpus,ram_mb\na,9,1\nb,1,9\n", "name,vcpus,ram_mb\nboth,5,5\n", `no one host has all that "both" asks for`},
	} {
		out, err := simulate(scenarioArgs(t, c.hosts, c.vms, "compare")...)
		if out != "" || err == nil || !strings.HasPrefix(err.Error(), "no VM fits any host: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("compare gives %v, want %s\n%s", err, c.want, out)
		}
		// Scripts ask pack whether a VM fits, so a no is an answer.
		out, err = simulate(scenarioArgs(t, c.hosts, c.vms, "pack")...)
		if err != nil || !strings.Contains(out, "No VM fits any host: ") || !strings.Contains(out, c.want) {
			t.Errorf("pack gives %v, want %s in\n%s", err, c.want, out)
		}
	}
}

func TestCompareWhenLittleFits(t *testing.T) {
	args := scenarioArgs(t, threeHosts, "name,count,vcpus,ram_mb\nhuge,2,99,99\nsmall,1,1,1\n", "compare")
	wantInReport(t, args, `Most VMs fit no host: "huge-1" asks for 99 VCPU`, "if the files are swapped")
	got := simulated[compared](t, args...)
	if p := got.Policies[0]; got.LowerBound != 1 || p.HostsUsed != 1 || p.Unplaced != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestCompareShowsTheSpreadOverSeeds(t *testing.T) {
	for _, p := range simulated[compared](t, "compare", "--generate", "--fleet", "9", "--seeds", "3", "--mix", "general").Policies {
		if each := p.OverSeeds.Each; len(each) != 3 || each[0] != float64(p.HostsUsed) {
			t.Errorf("got %+v", p)
		}
	}
}

func TestOneOfAThingIsSingular(t *testing.T) {
	const host, vm = "name,vcpus,ram_mb\nh,1,1\n", "name,vcpus,ram_mb\nv,1,1\n"
	wantInReport(t, scenarioArgs(t, host, vm, "compare"), "1 VM on 1 host,", "up to 1 VM on one host", "1 of 1 host in use")
	wantInReport(t, scenarioArgs(t, host, "name,vcpus,ram_mb,arrive_s,leave_s\na,1,1,0,0.5\nb,1,1,0.5,1\n", "compare"), "over 1 second:")
	wantInReport(t, strings.Fields("compare --fleet 1 --seeds 2 --mix 16x4"), "<p>1 VM on 1 host, drawn")
	wantInReport(t, strings.Fields("compare --fleet 1 --seeds 2 --mix 8x4"), "<p>2 VMs on 1 host, drawn")
	if out, err := simulate(scenarioArgs(t, host, vm, "pack")...); !strings.Contains(out, "1 host used (lower bound 1), 1 VM placed") {
		t.Errorf("%v in\n%s", err, out)
	}
}

func TestSimulationErrorsSayWhatToDo(t *testing.T) {
	for args, want := range map[string]string{
		"pack":                                 "needs --hosts and --vms",
		"pack --hosts h --vms v --policy best": "use ram, nova",
		"pack --hosts missing.csv --vms v":     "missing.csv",
		"compare --hosts h":                    "give both",
		"compare --generate --vms v":           "leave out",
		"compare --q 90":                       "such as 0.9",
		"compare --q 0":                        "such as 0.9",
		"compare --use u":                      "give those as --vms",
		"compare --load NaN":                   "such as 0.6",
		"compare --seeds 0":                    "use 1 to 100",
		"compare --fleet 99999":                "1 to 10000",
		"compare --mix huge":                   "use general",
		"compare --mix 999x4":                  "smaller flavors",
		"compare -f yaml":                      "use table, json or csv",
		"experiment paking":                    "has no command",
	} {
		if _, err := simulate(strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}

func TestAReportIsNotWrittenOverAnInput(t *testing.T) {
	t.Chdir(t.TempDir())
	inputs := map[string]string{
		"hosts.csv": sampleHosts, "vms.csv": sampleVMs, "nova.conf": "[DEFAULT]\n", "flow.yaml": "version: 1\n",
		"use.csv":  "at_s,web-1\n0,1\n",
		"jobs.swf": "1 0 0 10 1 -1 -1 1 -1 -1 1 1 1 1 1 1 -1 -1\n",
	}
	for name, text := range inputs {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range []string{
		"compare --hosts hosts.csv --vms vms.csv --html ./hosts.csv",
		"compare --hosts hosts.csv --vms vms.csv --svg vms.csv",
		"compare --hosts hosts.csv --vms vms.csv --use use.csv --html use.csv",
		"compare --config-file nova.conf --html nova.conf",
		"experiment grid --trace jobs.swf --svg jobs.swf",
		"workflow plan flow.yaml --hosts hosts.csv --html flow.yaml",
		"workflow plan flow.yaml --hosts hosts.csv --svg hosts.csv",
		"consolidate --hosts hosts.csv --vms vms.csv --html vms.csv",
		"drain a --config-file nova.conf --config-file flow.yaml --html nova.conf",
	} {
		if _, err := simulate(strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), "would write over the input") {
			t.Errorf("%s: got %v", args, err)
		}
	}
	for name, want := range inputs {
		if got, _ := os.ReadFile(name); string(got) != want {
			t.Errorf("%s is now %.40q", name, got)
		}
	}
}

func TestRefusalsAndTheirCauseComeBeforeTheSavings(t *testing.T) {
	args := scenarioArgs(t, threeHosts, "name,count,vcpus,ram_mb,zone\ndb,3,1,1,\nweb,5,1,1,az1\n", "compare")
	out, _ := simulate(args...)
	for _, text := range []string{out, html.UnescapeString(wantInReport(t, args))} {
		above, _, _ := strings.Cut(text, "host-hours")
		for _, want := range []string{"crossfill refused 5, nova 5 and nova-pack 5.", `"web-1": no host is in its zone "az1".`} {
			if !strings.Contains(above, want) {
				t.Errorf("no %q in\n%s", want, above)
			}
		}
	}
	if out, err := simulate(scenarioArgs(t, sampleHosts, sampleVMs, "compare")...); err != nil || strings.Contains(out, "Not all VMs") {
		t.Errorf("%v in\n%s", err, out)
	}
}

func TestVMsWithRAMInGBGetAWarning(t *testing.T) {
	const inGB = "name,count,vcpus,ram_mb\nweb,3,2,4\ndb,1,8,128\n"
	for _, c := range []struct {
		hosts, vms string
		want       bool
	}{{sampleHosts, inGB, true}, {sampleHosts, sampleVMs + "tiny,1,1,64\n", false}, {"name,vcpus,ram_mb\nalso-in-gb,64,256\n", inGB, false}} {
		for _, command := range []string{"compare", "pack"} {
			if out, err := simulate(scenarioArgs(t, c.hosts, c.vms, command)...); err != nil || strings.Contains(out, "If their ram_mb is in GB") != c.want {
				t.Errorf("%s: %v, want a warning: %v, in\n%s", command, err, c.want, out)
			}
		}
	}
}
