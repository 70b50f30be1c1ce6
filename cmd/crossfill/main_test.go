package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestUnderNovasNameItServesAndHasEveryCommand(t *testing.T) {
	run := func(args ...string) string {
		var out strings.Builder
		cmd := newProgram("/var/lib/kolla/venv/bin/nova-scheduler")
		cmd.SetOut(&out)
		cmd.SetArgs(args)
		err := cmd.Execute()
		return fmt.Sprint(&out, err)
	}
	lines := map[string]string{
		"--config-file /no/such":                 "cannot read the config file",
		"--config-file check --debug":            "open check",
		"check --offline --config-file /no/such": "Do not swap",
		"--config-file /no/such check --offline": "Do not swap",
		"explain":                                "see `nova-scheduler explain --help`",
		"chek":                                   "see `nova-scheduler --help`",
	}
	for _, cmd := range newRoot().Commands() {
		lines[cmd.Name()+" --help"] = "nova-scheduler " + cmd.Name()
	}
	for line, want := range lines {
		if got := run(strings.Fields(line)...); !strings.Contains(got, want) {
			t.Errorf("nova-scheduler %s printed no %q:\n%s", line, want, got)
		}
	}
}
