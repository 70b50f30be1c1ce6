package fleet

import (
	"slices"
	"sync"
	"time"
)

// queuePatience is how long a decision may take before another project's goes past it.
const queuePatience = 250 * time.Millisecond

// queue lets decisions that wait for another process go one at a time. Side by side, each would overtake the next.
// A slow one may be hanging, so it gets company, unless it has been overtaken already.
type queue struct {
	mu              sync.Mutex
	waiting, inside []*ticket
}

type ticket struct {
	project         string
	admitted        chan struct{}
	slow, overtaken bool
}

func (q *queue) enter(project string) (overtaken, leave func()) {
	t := &ticket{project: project, admitted: make(chan struct{})}
	q.change(func() { q.waiting = append(q.waiting, t) })
	<-t.admitted
	timer := time.AfterFunc(queuePatience, func() { q.change(func() { t.slow = true }) })
	return func() { q.change(func() { t.overtaken = true }) }, func() {
		timer.Stop()
		q.change(func() { q.inside = slices.DeleteFunc(q.inside, func(other *ticket) bool { return other == t }) })
	}
}

func (q *queue) change(apply func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	apply()
	next := slices.IndexFunc(q.waiting, func(t *ticket) bool {
		return len(q.inside) == 0 || len(q.inside) == 1 && q.inside[0].slow && !q.inside[0].overtaken && q.inside[0].project != t.project
	})
	if next >= 0 {
		close(q.waiting[next].admitted)
		q.inside = append(q.inside, q.waiting[next])
		q.waiting = slices.Delete(q.waiting, next, next+1)
	}
}
