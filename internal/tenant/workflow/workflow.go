// Package workflow holds a graph of tasks, and reads one from WfCommons
// WfFormat or from crossfill's own YAML form.
package workflow

import "nova-crossfill/internal/tenant/server"

// Limits on a workflow file, all well above the largest published workflows.
const (
	MaxFileBytes = 64 << 20
	MaxTasks     = 100_000
	MaxEdges     = 1_000_000
	MaxNameBytes = 255
	MaxVCPUs     = 4096
	MaxRuntime   = 365 * 24 * 3600 // seconds
	MaxEdgeBytes = 1 << 50
)

// MinRuntime, in seconds, stands in for shorter run times. Traces record zeros,
// and a task of no length would tie with its successor in rank.
const MinRuntime = 0.001

// Workflow is a graph of tasks. One from Load or Parse has at least one task,
// distinct names and no cycle.
type Workflow struct {
	Name  string
	Tasks []Task // in file order
}

// Task is one command, run on a server of its own.
type Task struct {
	Name    string
	Command string  // shell text; empty if the file gives none
	Runtime float64 // seconds on a host of speed 1
	VCPUs   int
	Parents []Edge // each parent once
	Backup  bool   // whether a second copy stands in when the first is lost
	Server  server.Settings
	Line    int // where the file defines it
}

// Edge leads to another task.
type Edge struct {
	Task  int   // index into Workflow.Tasks
	Bytes int64 // data that the parent passes to the child
}

// Children returns the edges from each task to the tasks that wait for it.
func (w *Workflow) Children() [][]Edge {
	children := make([][]Edge, len(w.Tasks))
	for child, task := range w.Tasks {
		for _, parent := range task.Parents {
			children[parent.Task] = append(children[parent.Task], Edge{Task: child, Bytes: parent.Bytes})
		}
	}
	return children
}
