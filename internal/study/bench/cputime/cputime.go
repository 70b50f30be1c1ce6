// Package cputime times work by the processor. Unlike the clock, that leaves out other programs.
package cputime

import (
	"syscall"
	"time"
)

// Used is what all threads of the process have used so far.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
