package timeline

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nova-crossfill/internal/core/model"
)

// The reference counts the busy cores in each whole second.
func TestSlotIsTheFirstGapThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := Cores{Count: rapid.Int64Range(1, 6).Draw(t, "count")}
		var busy [1000]int64
		now := 0
		for range rapid.IntRange(1, 30).Draw(t, "jobs") {
			now += rapid.IntRange(0, 4).Draw(t, "gap")
			ready := now + rapid.IntRange(0, 20).Draw(t, "delay")
			length := rapid.IntRange(1, 15).Draw(t, "length")
			cores := rapid.Int64Range(1, 8).Draw(t, "cores")
			taken := min(cores, c.Count)
			want := ready
			for at := ready; at < want+length; at++ {
				if busy[at]+taken > c.Count {
					want = at + 1
				}
			}
			c.Forget(float64(now))
			if got := c.Busy(float64(ready)); got != busy[ready] {
				t.Fatalf("Busy(%d) = %d, want %d", ready, got, busy[ready])
			}
			if got := c.Slot(cores, float64(ready), float64(length)); got != float64(want) {
				t.Fatalf("Slot = %v, want %d", got, want)
			}
			c.Book(cores, float64(want), float64(want+length))
			for at := want; at < want+length; at++ {
				busy[at] += taken
			}
		}
	})
}

func TestOtherServersStretchAJobOnlyPastTheRealCores(t *testing.T) {
	for others, want := range map[int64]float64{0: 50, 2: 50, 4: 75, 14: 200} {
		host := Host{Cores: Cores{Count: 4}, Speed: 2, Others: others}
		if _, end := host.Estimate(Job{Work: 100, VCPUs: 2}, 0); end != want {
			t.Errorf("beside %d vCPUs the job ends at %v, want %v", others, end, want)
		}
	}
}

func TestConflictingMetadataTakesTheWorstValue(t *testing.T) {
	var m model.Membership
	for _, text := range []string{"4", " 2 ", "fast", "NaN", "-1", "0", "inf"} {
		m.Aggregates = append(m.Aggregates, model.Aggregate{Metadata: map[string]string{SpeedKey: text, FailuresKey: text}})
	}
	if speed, rate := Speed(&m), FailuresPerHour(&m, 9); speed != 2 || rate != 4 {
		t.Errorf("speed %v and rate %v, want 2 and 4", speed, rate)
	}
	if speed, rate := Speed(nil), FailuresPerHour(nil, 9); speed != 1 || rate != 9 {
		t.Errorf("with no metadata: speed %v and rate %v, want 1 and 9", speed, rate)
	}
}

func TestASiteIsNamedByMetadataOrZone(t *testing.T) {
	n := Network{DefaultZone: "nova"}
	zone := model.Aggregate{Metadata: map[string]string{"availability_zone": "east"}}
	site := model.Aggregate{Metadata: map[string]string{SiteKey: "hall-2"}}
	for want, aggregates := range map[string][]model.Aggregate{"nova": nil, "east": {zone}, "hall-2": {zone, site}} {
		if got := n.Site(&model.Membership{Aggregates: aggregates}); got != want {
			t.Errorf("site %q, want %q", got, want)
		}
	}
}

func FuzzReadJob(f *testing.F) {
	for _, seed := range []string{"", "60", " 1.5 ", "-1", "NaN", "1e400", "10m", strings.Repeat("9", 500)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		job, err := ReadJob(Hints{RuntimeHint: {text}}, nil)
		if err != nil && (len(err.Error()) > 600 || !strings.Contains(err.Error(), RuntimeHint)) {
			t.Errorf("unhelpful error: %v", err)
		}
		if math.IsNaN(job.Work) || job.Work < 0 || job.Work > largest {
			t.Errorf("%q gave %v seconds", text, job.Work)
		}
	})
}
