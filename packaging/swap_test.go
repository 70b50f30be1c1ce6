package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// systemctl has only the RDO unit, logs its calls, and cannot start crossfill once the file "broken" exists.
const systemctl = `#!/bin/sh
echo "$*" >>"$SYSTEMD_DIR/calls"
case "$*" in
"cat nova-scheduler.service") exit 1 ;;
restart*) ! [ -f "$SYSTEMD_DIR/broken" -a -f "$SYSTEMD_DIR/$2.d/crossfill.conf" ] ;;
esac
`

func TestSwap(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	write("systemctl", systemctl)
	swap := func(wantOutput, wantDropIn string, args ...string) {
		t.Helper()
		cmd := exec.Command("./crossfill-swap", args...)
		cmd.Env = []string{"SYSTEMD_DIR=" + dir, "INIT_DIR=" + dir, "PATH=" + dir + ":/usr/bin:/bin"}
		output, _ := cmd.CombinedOutput()
		dropIn, _ := os.ReadFile(filepath.Join(dir, "openstack-nova-scheduler.service.d", "crossfill.conf"))
		if !strings.Contains(string(output), wantOutput) || !strings.Contains(string(dropIn), wantDropIn) || wantDropIn == "" && len(dropIn) > 0 {
			t.Errorf("%v printed %q and left the drop-in %q", args, output, dropIn)
		}
	}
	const command = "ExecStart=\nExecStart=/usr/lib/crossfill/nova-scheduler --config-dir /etc/nova\n"
	swap("runs nova", "", "status")
	swap("runs crossfill", command, "crossfill", "--config-dir", "/etc/nova")
	swap("a character", command, "crossfill", "a b")
	swap("runs nova", "", "nova")
	write("broken", "")
	swap("runs nova again", "", "crossfill")
	if calls, _ := os.ReadFile(filepath.Join(dir, "calls")); strings.Count(string(calls), "daemon-reload\nrestart openstack-nova-scheduler.service") != 4 {
		t.Errorf("systemctl was called with:\n%s", calls)
	}

	// Debian's init script names the log, whatever else is given.
	if err := os.Rename(filepath.Join(dir, "broken"), filepath.Join(dir, "nova-scheduler")); err != nil {
		t.Fatal(err)
	}
	swap("runs crossfill", "nova-scheduler --debug --log-file /var/log/nova/nova-scheduler.log\n", "crossfill", "--debug")
	swap("runs crossfill", "nova-scheduler --log-dir=/srv\n", "crossfill", "--log-dir=/srv")
}
