package explain

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sirupsen/logrus"
)

// A limit on the size of files cuts a write short as a full disk does.
func TestAFullDiskLeavesTheFileWhole(t *testing.T) {
	j := &Journal{Folder: t.TempDir()}
	j.Add(&Record{RequestID: "req-1", Outcome: Selected})
	must(t, j.saveOnce(logrus.New()))
	before, err := os.ReadFile(archive{j.Folder}.current())
	must(t, err)

	// The test's own log is a file too, and must stay under the limit.
	const room = 512 << 10
	j.Add(&Record{RequestID: "req-2", Outcome: Selected})
	j.Add(&Record{RequestID: "req-3", Outcome: Failed, Reason: strings.Repeat("x", room)})
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: limit.Max}))
	full := j.saveOnce(logrus.New())
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if after, _ := os.ReadFile(archive{j.Folder}.current()); full == nil || string(after) != string(before) {
		t.Errorf("the error is %v, and the file went from %d bytes to %d", full, len(before), len(after))
	}
	must(t, j.saveOnce(logrus.New()))
	wantSaved(t, j.Folder, 1, "req-1", "req-2", "req-3")
}
