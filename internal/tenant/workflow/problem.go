package workflow

// Problem is a workflow and the hosts to run it on. The planner and the checker
// have these plain values in common, and nothing else.
type Problem struct {
	*Workflow
	Hosts []Host
	// Runtimes, if set, gives the seconds of each task on each host, in place of
	// runtime over speed. The literature's examples need it.
	Runtimes [][]float64
	// LinkFailuresPerHour is the rate at which a transfer under way fails.
	LinkFailuresPerHour float64
}

// Host is a set of cores that share data at no cost and fail together.
type Host struct {
	Name  string
	Cores int
	Speed float64
	// Bandwidth is in bytes a second. A transfer runs at that of its slower end.
	Bandwidth       float64
	FailuresPerHour float64
}

// Copy is a task booked on a host over [Start, End), in seconds.
type Copy struct {
	Host       int // index into Problem.Hosts
	Start, End float64
}

// Booking says where and when one task runs.
type Booking struct {
	Primary Copy
	Backup  *Copy // nil if the task has none
}
