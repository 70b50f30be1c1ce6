package cloud

// Active reports whether a process that StartWatched started is the active one.
func (s *Scheduler) Active() bool { return s.Shows("active 1") }

// AwaitActive waits until it is.
func (s *Scheduler) AwaitActive() {
	s.c.t.Helper()
	s.c.Eventually("the process to be active", s.Active)
}
