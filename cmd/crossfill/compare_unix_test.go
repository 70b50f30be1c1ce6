//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestTheReadmesFirstCommandNeedsNoRoot(t *testing.T) {
	cmd := exec.Command("go", "run", "./cmd/crossfill", "compare")
	cmd.Dir = "../.."
	if os.Geteuid() == 0 {
		// Another user cannot reach root's Go caches or t.TempDir, so root builds it.
		dir, err := os.MkdirTemp("", "crossfill")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { os.RemoveAll(dir) })
		if err := os.Chmod(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", dir, ".").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		const nobody = 65534
		cmd = exec.Command(filepath.Join(dir, "crossfill"), "compare")
		cmd.Dir, cmd.Env = dir, []string{}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "fewer hosts than nova") {
		t.Fatalf("%v\n%s", err, out)
	}
}
