package cloud

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps the scheduler of a test that timed out from answering the next test's calls.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
