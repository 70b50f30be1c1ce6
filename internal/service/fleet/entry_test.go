package fleet

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"nova-crossfill/internal/core/model"
)

// A read of Placement can begin and end at any point in a claim's life. Whatever
// the order, memory counts each live claim, and agrees with Placement once all is quiet.
func TestARefreshNeverErasesAClaim(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type read struct {
			began     time.Time
			consumers map[string]model.Resources
		}
		var (
			e        entry
			inFlight []*claim
			reads    []read
			clock    = time.Unix(1, 0)
			truth    = map[string]model.Resources{}
			live     = map[string]bool{}
			one      = model.Resources{1}
		)
		tick := func() time.Time { clock = clock.Add(time.Millisecond); return clock }
		takeInFlight := func(t *rapid.T) *claim {
			if len(inFlight) == 0 {
				t.Skip()
			}
			i := rapid.IntRange(0, len(inFlight)-1).Draw(t, "claim")
			c := inFlight[i]
			inFlight = slices.Delete(inFlight, i, i+1)
			return c
		}
		t.Repeat(map[string]func(*rapid.T){
			"hold": func(*rapid.T) {
				c := &claim{consumer: fmt.Sprint(tick()), amounts: one}
				e.hold(c)
				inFlight, live[c.consumer] = append(inFlight, c), true
			},
			"Placement applies it": func(t *rapid.T) {
				c := takeInFlight(t)
				inFlight, truth[c.consumer] = append(inFlight, c), one
			},
			"commit": func(t *rapid.T) {
				c := takeInFlight(t)
				truth[c.consumer], c.committedAt, c.built = one, tick(), rapid.Bool().Draw(t, "built")
			},
			"undo": func(t *rapid.T) {
				c := takeInFlight(t)
				delete(truth, c.consumer)
				delete(live, c.consumer)
				e.release(c, tick())
			},
			"begin a read": func(*rapid.T) { reads = append(reads, read{tick(), maps.Clone(truth)}) },
			"end a read": func(t *rapid.T) {
				if len(reads) == 0 {
					t.Skip()
				}
				i := rapid.IntRange(0, len(reads)-1).Draw(t, "read")
				if r := reads[i]; rapid.Bool().Draw(t, "as a summary") {
					e.setSummary(model.Provider{Stock: model.Stock{Used: model.Resources{int64(len(r.consumers))}}}, r.began)
				} else {
					e.setConsumers(r.consumers, r.began)
				}
				reads = slices.Delete(reads, i, i+1)
			},
			"": func(t *rapid.T) {
				if used := e.stock.Used.Of(model.VCPU); used < int64(len(live)) {
					t.Fatalf("memory counts %d of %d live claims", used, len(live))
				}
			},
		})
		e.setConsumers(truth, tick())
		if used := e.stock.Used.Of(model.VCPU); used != int64(len(live)) {
			t.Fatalf("after a fresh read memory counts %d, not %d", used, len(live))
		}
	})
}

func TestAClaimCountsInTheLoadUntilTheRowHasIt(t *testing.T) {
	flavor := &model.Flavor{VCPUs: 2, MemoryMB: 1024}
	e := entry{cell: &cell{}, row: model.Host{Facts: &model.Facts{RAMMB: 4096}, Load: model.Load{FreeRAMMB: 3584}}}
	c := &claim{consumer: "a", amounts: model.Resources{2, 1024}, consume: func(h *model.Host) *model.Host {
		after := *h
		after.Load = h.Load.Plus(flavor, time.Time{})
		return &after
	}}
	e.hold(c)
	if load := e.host().Load; load.FreeRAMMB != 2560 || load.Instances != 1 {
		t.Errorf("before the build: %+v", load)
	}
	e.row.Load, c.built = e.row.Load.Plus(flavor, time.Time{}), true
	if load := e.host().Load; load.FreeRAMMB != 2560 || load.Instances != 1 {
		t.Errorf("after the build: %+v", load)
	}
}
