//go:build lab && real

package cinder

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"nova-crossfill/e2e/cloud"
	"nova-crossfill/internal/tenant/batch"
)

func TestABatchBootsFromAVolume(t *testing.T) {
	c := cloud.Attach(t)
	c.AddCinder()
	c.StartCrossfill("")
	dir := t.TempDir()
	environment := []string{"HOME=" + dir, "OS_CLOUD=lab", "OS_CLIENT_CONFIG_FILE=" + c.NewProject().CloudsYAML()}
	run := func(line, image string, result any) {
		t.Helper()
		file := "name: shop\nservers: [{name: db, flavor: small, networks: [], boot_volume_gb: 1, image: " + image + "}]"
		if err := os.WriteFile(filepath.Join(dir, "shop.yaml"), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), cloud.Binary(t), strings.Fields("batch "+line+" shop.yaml -f json")...)
		cmd.Dir = dir
		cmd.Env = environment
		cmd.Stderr = t.Output()
		out, err := cmd.Output()
		if err != nil || json.Unmarshal(out, result) != nil {
			t.Fatalf("batch %s: %v\n%s", line, err, out)
		}
	}

	var outcome batch.Outcome
	run("create --timeout 1m", "blank", &outcome)
	db := c.Await(outcome.Servers[0].ID)[0]
	volume := c.VolumeOf(db)
	wantAttached(t, c, volume.ID, db, db.Host)
	wantAllocations(c, db.Host, db)

	// Only Cinder knows the image of this server.
	other := c.NewImage(nil)
	for image, differs := range map[string][]batch.Difference{
		"blank": nil, other: {{Key: "image", Has: c.BlankImage(), Wants: other}},
	} {
		var plan batch.Plan
		run("create --dry-run", image, &plan)
		cloud.Want(t, "the warnings", len(plan.Warnings), 0)
		want := batch.Step{Action: batch.Keep, Name: "db", ID: db.ID, Status: "ACTIVE", Differs: differs}
		cloud.Want(t, "the plan", plan.Steps, []batch.Step{want})
	}

	run("delete", "blank", &struct{}{})
	c.Eventually("the volume to go with its server", func() bool {
		return len(c.Column("select id from cinder.volumes where id = ? and not deleted", volume.ID)) == 0
	})
}
