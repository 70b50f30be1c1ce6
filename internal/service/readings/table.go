package readings

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/prometheus/common/model"
)

const (
	// mostPerVCPU leaves room for QEMU's own threads, which a reading includes.
	mostPerVCPU = 2
	// leastBusy is less than any running guest uses.
	leastBusy = 1e-6
)

var noReading = float32(math.NaN())

// table gathers the sound readings of one query.
type table struct {
	exporter
	names domains
	vcpus map[string]int64
	steps int
	// A value between 0 and least is in another unit.
	least float64

	mu     sync.Mutex
	rows   map[string][]float32
	waited map[string]bool
	// These count series: all, those with a UUID, those of the cloud's servers, and those in another unit.
	seen, named, ours, misfits int
}

func newTable(e exporter, names domains, vcpus map[string]int64, steps int) *table {
	return &table{exporter: e, names: names, vcpus: vcpus, steps: steps, rows: map[string][]float32{}}
}

// take adds a series whose values begin at the step first.
func (t *table) take(labels model.LabelSet, first int, values []float32) {
	uuid := t.names.serverOf(t.exporter, labels)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen++
	if uuid != "" {
		t.named++
	}
	if t.vcpus[uuid] == 0 {
		return
	}
	t.ours++
	sound, high, low := t.sift(values, t.vcpus[uuid])
	// A jump of the counter spoils a step or two. In another unit, the values that look right are wrong too.
	if high+low > sound || high > max(2, sound/10) {
		t.misfits++
		return
	}
	if sound == 0 {
		return
	}
	if t.rows[uuid] == nil {
		t.rows[uuid] = slices.Repeat([]float32{noReading}, t.steps)
	}
	keepHigher(t.rows[uuid][first:], values)
}

// sift turns the values into vCPUs, and each that is unsound into no reading.
func (t *table) sift(values []float32, vcpus int64) (sound, high, low int) {
	for i, value := range values {
		busy := float64(value) * t.seconds
		values[i] = noReading
		switch {
		case math.IsNaN(busy) || busy < 0 || busy == 0 && t.polled:
		case busy > float64(mostPerVCPU*vcpus):
			high++
		case busy > 0 && busy < t.least:
			low++
		default:
			values[i] = float32(busy)
			sound++
		}
	}
	return sound, high, low
}

// keepHigher merges two series of one server, from two exporters or from both hosts of a migration.
// Their sum would count it twice.
func keepHigher(kept, other []float32) {
	for i, value := range other {
		if value > kept[i] || !isReading(kept[i]) {
			kept[i] = value
		}
	}
}

// addWaiting makes the rows what the servers wanted. The last steps of both tables are the same.
func (t *table) addWaiting(delay *table) {
	t.waited = map[string]bool{}
	for uuid, row := range t.rows {
		if delay.rows[uuid] != nil {
			t.waited[uuid] = true
		}
		row = row[t.steps-delay.steps:]
		for i, waiting := range delay.rows[uuid] {
			if waiting > 0 {
				row[i] = max(row[i], min(row[i]+waiting, float32(t.vcpus[uuid])))
			}
		}
	}
}

// fault says why none of the source's readings can be trusted, if that is so.
func (t *table) fault(s source) error {
	switch {
	case t.seen > 0 && t.named == 0:
		return fmt.Errorf("no series of %s has a server's UUID in the label %s", s.metric, s.labels[0])
	case 2*t.misfits > t.ours:
		return fmt.Errorf("%s seems to be in another unit: most servers cannot have its values", s.metric)
	case t.seen == 0 && len(t.vcpus) > 0:
		return fmt.Errorf("%s gives no values", s.metric)
	}
	return nil
}
