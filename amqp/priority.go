package amqp

import "sync"

// A Priority ranks the servers of a topic. The broker gives a call on the shared queue to a server of the
// highest priority that has room for it, and equals take turns.
type Priority int32

const (
	PriorityNormal  Priority = -iota // that of every Python server
	PriorityStandby                  // for a server that waits to take over
	PriorityLast                     // for one that is only better than no answer
	PriorityNone                     // takes nothing from the shared queue
)

// A Rank is the priority of a running [Service]. The zero Rank is PriorityNormal. It is safe for concurrent use.
type Rank struct {
	mu       sync.Mutex
	priority Priority
	changed  chan struct{}
}

// Set returns at once. The service subscribes at the new priority before it leaves the old one, and
// hands back the calls that it has not begun.
func (r *Rank) Set(p Priority) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p != r.priority && r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
	r.priority = p
}

// get also returns a channel that closes at the next change. A nil Rank never changes.
func (r *Rank) get() (Priority, <-chan struct{}) {
	if r == nil {
		return PriorityNormal, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.priority, r.changed
}
