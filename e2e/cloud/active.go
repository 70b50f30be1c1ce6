package cloud

import "syscall"

// Active reports whether a process that StartWatched started is the active one.
func (s *Scheduler) Active() bool { return s.Shows("active 1") }

// AwaitActive waits until it is.
func (s *Scheduler) AwaitActive() {
	s.c.t.Helper()
	s.c.Eventually("the process to be active", s.Active)
}

// Freeze sends SIGSTOP, and waits until the process has stopped: until then it could still take a call.
func (s *Scheduler) Freeze() (thaw func()) {
	s.c.t.Helper()
	thaw = func() { _ = s.Process.Signal(syscall.SIGCONT) } // it may have been killed
	s.c.t.Cleanup(thaw)
	s.c.must(s.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(s.Process.Pid, nil, syscall.WUNTRACED, nil)
	s.c.must(err)
	return thaw
}
