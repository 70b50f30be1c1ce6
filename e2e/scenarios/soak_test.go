//go:build lab

package scenarios

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"nova-crossfill/e2e/cloud"
)

// ledger is the answers given, less the servers deleted since.
type ledger struct {
	sync.Mutex
	live     []cloud.Answer
	outcomes map[string]int
}

// settle records an outcome, and returns a server to delete once the cloud is fairly full.
func (l *ledger) settle(answers []cloud.Answer, outcome string, random *rand.Rand) (doomed []string) {
	l.Lock()
	defer l.Unlock()
	l.outcomes[outcome]++
	l.live = append(l.live, answers...)
	for len(l.live) > 150 {
		i := random.IntN(len(l.live))
		doomed = append(doomed, l.live[i].Instance)
		l.live[i], l.live = l.live[len(l.live)-1], l.live[:len(l.live)-1]
	}
	return doomed
}

func outcomeOf(t *testing.T, err error) string {
	if err == nil {
		return "selected"
	}
	const noRoom = "There are not enough hosts available"
	if strings.Contains(err.Error(), noRoom) {
		t.Log(err)
	}
	for _, cause := range []string{"Placement is unavailable", "Cells not answering", noRoom} {
		if strings.Contains(err.Error(), cause) {
			return cause
		}
	}
	t.Errorf("a failure names no cause: %v", err)
	return "other"
}

func TestSoak(t *testing.T) {
	total := int64(cloud.Size(300, 10000))
	r := newRig(t, cloud.Rows{Count: 20})
	placement, broker := newLink(t, placementPort), newLink(t, brokerPort)
	database := newLink(t, databasePort)
	processes := r.startMany(2, placement.asPlacement()+asBrokers(broker)+database.asCell(r.Lab, "cell1"))
	book := &ledger{outcomes: map[string]int{}}

	phase := func(requests int64, seed uint64) {
		ctx, stop := context.WithCancel(t.Context())
		var faults, callers sync.WaitGroup
		faults.Go(func() { injectFaults(ctx, rand.New(rand.NewPCG(seed, 0)), placement, broker, database) })
		var sent atomic.Int64
		for caller := range uint64(12) {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(seed, caller+1))
				for sent.Add(1) <= requests {
					vcpus := 1 << random.IntN(3)
					flavor := cloud.Flavor{VCPUs: vcpus, RAMMB: 4096 * vcpus, DiskGB: 20}
					answers, err := r.caller.Select(cloud.Request{Count: 1 + random.IntN(20)/19*3, Flavor: flavor})
					for _, server := range book.settle(answers, outcomeOf(t, err), random) {
						err := r.CallPlacement(http.MethodDelete, "allocations/"+server, nil)
						assert.NoError(t, err, "a server that was given a host has no allocation")
					}
					if err != nil {
						time.Sleep(200 * time.Millisecond)
					}
				}
			})
		}
		callers.Wait()
		stop()
		faults.Wait()
		r.awaitAllocations(len(book.live))
	}
	// Idle connections keep a few goroutines for some seconds.
	footprint := func() (goroutines, heapMB float64) {
		for _, p := range processes {
			goroutines += p.metric("go_goroutines")
			heapMB += p.metric("go_memstats_next_gc_bytes") / 2 / (1 << 20)
		}
		return goroutines, heapMB
	}

	phase(total/2, 1)
	goroutines, heap := footprint()
	phase(total/2, 2)
	goroutinesAfter, heapAfter := footprint()
	t.Logf("%d requests: %v; goroutines %v half way and %v at the end; live heap %.1f MB and %.1f MB",
		total, book.outcomes, goroutines, goroutinesAfter, heap, heapAfter)

	cloud.Want(t, "allocations", r.Consumers(), nodesOf(book.live))
	cloud.Want(t, "inventories over capacity", r.Column(`select i.id from placement.inventories i
		join placement.allocations a using (resource_provider_id, resource_class_id)
		group by i.id having sum(a.used) > min(i.total)`), nil)
	assert.GreaterOrEqual(t, book.outcomes["selected"], int(total)/2, "too few requests succeeded to show anything")
	// The two journals of decisions are still filling, up to 4 MB each.
	if goroutinesAfter > goroutines+40 || heapAfter > heap+8 {
		t.Error("the processes have grown")
	}
}

func injectFaults(ctx context.Context, random *rand.Rand, links ...link) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Duration(500+random.IntN(cloud.Size(1500, 8000))) * time.Millisecond):
		}
		l := links[random.IntN(len(links))]
		[]func(){l.Stop, l.cutOff, l.hang, func() { l.slow(100) }}[random.IntN(4)]()
		time.Sleep(time.Duration(100+random.IntN(400)) * time.Millisecond)
		l.heal()
	}
}
