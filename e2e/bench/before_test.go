//go:build lab

package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"nova-crossfill/e2e/cloud"
)

var before = flag.String("before", "", "a commit to build and time beside this source")

// BenchmarkBesideEarlierBuild times plain requests and batches under two builds by turns, at 1,000 hosts.
func BenchmarkBesideEarlierBuild(b *testing.B) {
	if *before == "" {
		b.Skip("give -before a commit")
	}
	r := onRows(b)
	progress("beside ", *before)
	builds := []starter{r.buildAt(*before), r.crossfill("")}
	r.addFleet(fleet{1000, true})
	var singles, batches [2]samples
	for _, build := range slices.Repeat([]int{0, 1, 1, 0}, 4) {
		r.under(builds[build], 1, func() {
			singles[build] = append(singles[build], inTurn(20, func() { r.place(1) })[0]...)
			batches[build] = append(batches[build], inTurn(1, func() { r.place(batchSize) })[0]...)
		})
	}
	t := newTargets()
	for i, times := range [][2]samples{singles, batches} {
		name := []string{"A plain request", "100 servers"}[i]
		slices.Sort(times[0])
		slices.Sort(times[1])
		// Two runs of one build differ by about this much.
		t.atMost(name+", over "+*before, 1.05, ratio(times[1].median(), times[0].median()))
		t.Notes = append(t.Notes, fmt.Sprintf("%s: %.1f ms before, %.1f ms now.", name, ms(times[0].median()), ms(times[1].median())))
	}
	r.print(t.Table)
}

func (r *run) buildAt(commit string) starter {
	folder := r.TempDir()
	build := exec.Command("bash", "-o", "pipefail", "-c", `git archive "$0" | tar -x -C "$1" && go -C "$1" build -trimpath -o earlier ./cmd/crossfill`, commit, folder)
	build.Dir, build.Stderr = cloud.Repository(), os.Stderr
	r.must(build.Run())
	extra := filepath.Join(folder, "extra.conf")
	r.must(os.WriteFile(extra, []byte(conf), 0o600))
	return func() (int, func()) {
		s := r.cloud.StartCommand(exec.Command(filepath.Join(folder, "earlier"), "serve", "--config-file", r.cloud.NovaConf, "--config-file", extra))
		return s.Process.Pid, s.Stop
	}
}
