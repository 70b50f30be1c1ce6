package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// planFiles runs `workflow plan` on a workflow and a hosts file with these contents.
func planFiles(t *testing.T, flow, hosts string, args ...string) (string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"flow.yaml": flow, "hosts.csv": hosts} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	root := newRoot()
	root.SetOut(&out)
	root.SetArgs(append([]string{"workflow", "plan", "flow.yaml", "--hosts", "hosts.csv"}, args...))
	err := root.Execute()
	return out.String(), err
}

const (
	twoTaskFlow  = "tasks: [{name: a, runtime: 10}, {name: b, runtime: 20, parents: {a: 25MB}}]"
	twoPlanHosts = "name,vcpus,ram_mb,speed,bandwidth_mbps\nfast,1,1024,2,100\nslow,1,1024,1,\n"
)

func TestWorkflowPlanJSON(t *testing.T) {
	out, err := planFiles(t, twoTaskFlow, twoPlanHosts, "-f", "json", "--detection", "1s")
	if err != nil {
		t.Fatal(err)
	}
	var got struct {
		Makespan float64 `json:"makespan_s"`
		Worst    float64 `json:"worst_makespan_s"`
		Copies   []struct {
			Task, Role, Host string
			Start            float64 `json:"start_s"`
			End              float64 `json:"end_s"`
		}
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatal(err)
	}
	if want := "{15 36 [{a primary fast 0 5} {b primary fast 5 15} {a backup slow 6 16} {b backup slow 16 36}]}"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestWorkflowPlanNamesWhatAFailureLoses(t *testing.T) {
	out, err := planFiles(t, strings.Replace(twoTaskFlow, "name: b", "name: b, backup: false", 1), twoPlanHosts)
	// b waits for a's backup, which ends at 15 s, and then 2 s for 25 MB at 100 Mbit/s.
	for _, want := range []string{"With no failure: 27.0 s", `if fast stops at 5.0 s, task "b" is lost`} {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("got %s, %v; want %s", out, err, want)
		}
	}
}

func TestWorkflowPlanKeepsNamesAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.html")
	out, err := planFiles(t, `{name: "<script>", tasks: [{name: "=1</text><script>", runtime: 1}]}`, twoPlanHosts, "-f", "csv", "--html", path)
	if err != nil || !strings.Contains(out, "\n'=1") {
		t.Fatalf("got %s, %v", out, err)
	}
	if page, _ := os.ReadFile(path); bytes.Contains(page, []byte("<script")) || !bytes.Contains(page, []byte("=1&lt;/text&gt;")) {
		t.Errorf("got %s", page)
	}
}

func TestWorkflowPlanRefusals(t *testing.T) {
	for _, c := range []struct{ hosts, flag, want string }{
		{"name,vcpus,ram_mb\nonly,8,1024\n", "--method=auto", "flow.yaml on hosts.csv: a plan needs at least two hosts"},
		{twoPlanHosts + "stuck,1,1024,0.00001,\n", "--method=auto", `host "stuck" has speed`},
		{twoPlanHosts, "--method=peft", `--method "peft" is unknown`},
		{twoPlanHosts, "--slack=1", "takes no --slack"},
		{twoPlanHosts, "--bandwidth-mbps=NaN", "--bandwidth-mbps is NaN"},
	} {
		if _, err := planFiles(t, twoTaskFlow, c.hosts, c.flag); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
