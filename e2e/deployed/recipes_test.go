//go:build lab

package deployed

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

// Ansible evaluates a variable's text as this does.
const evaluateScript = `
import json, sys, yaml, jinja2.nativetypes
value = yaml.safe_load(json.load(sys.stdin))["nova_scheduler_extra_volumes"]
if isinstance(value, str):
    value = jinja2.nativetypes.NativeEnvironment().from_string(value).render(nova_extra_volumes=["/site:/site"])
json.dump(value, sys.stdout)`

func TestTheKollaRecipeKeepsTheSitesVolumes(t *testing.T) {
	manual, err := os.ReadFile("../../docs/swapping.md")
	must(t, err)
	var volumes []string
	askPython(t, evaluateScript, string(regexp.MustCompile("(?m)^nova_scheduler_extra_volumes:[^`]*").Find(manual)), &volumes)
	if want := []string{"/site:/site", "/opt/crossfill/crossfill:/var/lib/kolla/venv/bin/nova-scheduler:ro"}; !slices.Equal(volumes, want) {
		t.Errorf("the scheduler's volumes are %q, want %q", volumes, want)
	}
}
