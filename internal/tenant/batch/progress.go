package batch

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"nova-crossfill/internal/report"
)

const (
	lineEvery = 5 * time.Second
	// repeatAfter shows that a command which gets no further is still alive.
	repeatAfter = time.Minute
)

// Progress counts servers: with a bar on a terminal, and elsewhere with a plain line now and then.
func Progress(w io.Writer, what string, total int) (add func(servers int), done func()) {
	if report.IsTerminal(w) {
		bar := report.NewProgress(w, what, total)
		return bar.Add, bar.Done
	}
	var count atomic.Int64
	var writer sync.WaitGroup
	stop := make(chan struct{})
	writer.Go(func() {
		told, toldAt := -1, time.Now()
		for {
			select {
			case <-stop:
				return
			case now := <-time.After(lineEvery):
				if n := int(count.Load()); n != told || now.Sub(toldAt) >= repeatAfter {
					told, toldAt = n, now
					fmt.Fprintf(w, "%s [%d/%d] %s\n", now.Format(time.TimeOnly), n, max(n, total), what)
				}
			}
		}
	})
	return func(servers int) { count.Add(int64(servers)) }, func() { close(stop); writer.Wait() }
}
