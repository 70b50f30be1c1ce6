package fleet

import "time"

// queuePatience keeps a class that hangs in one request from holding up the others.
const queuePatience = 250 * time.Millisecond

// queue lets decisions that wait for another process go one at a time. Side by side, each would overtake the next.
type queue chan struct{}

func (q queue) enter() (leave func()) {
	select {
	case q <- struct{}{}:
		return func() { <-q }
	case <-time.After(queuePatience):
		return func() {}
	}
}
