package gridsim

import "slices"

// queue is a site's nodes and the jobs that wait for them. Run times are known
// and only the last job ever leaves, so a job's start is fixed when it joins.
type queue struct {
	// free has, in order, the time at which each node runs out of work.
	free []float64
	// waiting is in order of start. Its first jobs may have started since.
	waiting []booking
}

type booking struct {
	job        int
	start, end float64
}

// wait is the load index: how long a job that joined now would wait.
func (q *queue) wait(now float64) float64 { return max(0, q.free[0]-now) }

func (q *queue) join(job int, now, length float64) booking {
	start := max(now, q.free[0])
	b := booking{job, start, start + length}
	q.replace(0, b.end)
	for len(q.waiting) > 0 && q.waiting[0].start <= now {
		q.waiting = q.waiting[1:]
	}
	if start > now {
		q.waiting = append(q.waiting, b)
	}
	return b
}

// last returns the last job, if it has not started.
func (q *queue) last(now float64) (booking, bool) {
	if n := len(q.waiting); n > 0 && q.waiting[n-1].start > now {
		return q.waiting[n-1], true
	}
	return booking{}, false
}

// dropLast takes the last waiting job out.
func (q *queue) dropLast() {
	b := q.waiting[len(q.waiting)-1]
	q.waiting = q.waiting[:len(q.waiting)-1]
	node, _ := slices.BinarySearch(q.free, b.end)
	q.replace(node, b.start)
}

func (q *queue) replace(node int, free float64) {
	q.free = slices.Delete(q.free, node, node+1)
	at, _ := slices.BinarySearch(q.free, free)
	q.free = slices.Insert(q.free, at, free)
}
