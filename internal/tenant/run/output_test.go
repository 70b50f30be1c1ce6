package run

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nova-crossfill/internal/tenant/cloudtest"
)

func (r *rig) wantOutput(task TaskOutcome) {
	r.Helper()
	text, err := os.ReadFile(task.OutputFile)
	if err != nil || string(text) != "s3cret went wrong\n" {
		r.Fatalf("%s: got %q, %v", task.Task, text, err)
	}
	info, err := os.Stat(task.OutputFile)
	if err != nil || info.Mode().Perm() != 0o600 || filepath.Dir(task.OutputFile) != r.options.File+".output" {
		r.Errorf("%s: got %v, %v", task.OutputFile, info, err)
	}
}

func TestOutputOutlivesTheServerAndTheRun(t *testing.T) {
	onCloud(t, func(r *rig) {
		r.workflow.Tasks[0].Name = "a/../../" + strings.Repeat("é", 120)
		r.fates["b"] = []cloudtest.Fate{guest(0, time.Second, 3)}
		first, err := r.runFor(time.Hour)
		if err != nil || first.Tasks[1].Status != Failed || first.Tasks[3].OutputFile != "" {
			r.Fatalf("got %+v, %v", first, err)
		}
		second, err := r.runFor(time.Hour)
		if err != nil || second.Tasks[1].OutputFile == first.Tasks[1].OutputFile {
			r.Fatalf("got %+v, %v", second, err)
		}
		for _, task := range append(second.Tasks, first.Tasks[1]) {
			r.wantOutput(task)
		}
	})
}

func TestServerStaysUntilItsOutputIsSaved(t *testing.T) {
	onCloud(t, func(r *rig) {
		folder := outputFolder(r.options.File)
		block := func() {
			if os.RemoveAll(folder) != nil || os.WriteFile(folder, nil, 0o600) != nil {
				r.Fatal("could not put a file in the folder's place")
			}
		}
		unblock := func() {
			if err := os.Remove(folder); err != nil {
				r.Fatal(err)
			}
		}
		block()
		if _, err := r.runFor(time.Hour); err == nil || r.Requests+len(r.GroupPolicy) > 0 {
			r.Fatalf("got %v after %d requests", err, r.Requests)
		}
		unblock()
		r.Fate = func(string) cloudtest.Fate {
			block()
			return healthy
		}
		if _, err := r.runFor(time.Hour); err == nil || len(r.Live()) != 1 {
			r.Fatalf("got %v with %d servers", err, len(r.Live()))
		}
		unblock()
		r.Fate = func(string) cloudtest.Fate { return healthy }
		r.wantOutput(r.finish(finished).Tasks[0])
		if len(r.All) != 4 {
			r.Errorf("%d servers booted", len(r.All))
		}
	})
}

func TestOutputStaysInItsFolder(t *testing.T) {
	j := journal{path: "run"}
	if got := j.outputPath(&Copy{Name: "../../x"}); got != filepath.Join("run.output", "-x.log") {
		t.Errorf("got %s", got)
	}
}
