//go:build !linux

package cloud

import "os/exec"

// The lab runs only on Linux; this lets `go vet ./...` pass elsewhere.
func dieWithParent(*exec.Cmd) {}
