package readings

import (
	"slices"
	"time"

	"nova-crossfill/internal/core/load"
)

// history is a server's last good series, which is nil if it has had none.
type history struct {
	series *load.Series
	end    time.Time
}

// copyTo fills a window that ends at or after the history's own end.
func (h history) copyTo(window []float32, end time.Time) {
	passed := int(end.Sub(h.end) / load.Step)
	for step := range window {
		window[step] = noReading
		if h.series == nil || step+passed >= load.Steps {
			continue
		}
		if busy, ok := h.series.At(step + passed); ok {
			window[step] = float32(busy)
		}
	}
}

// overlay puts the readings of the last steps in place of those that the window has.
func overlay(window, last []float32) {
	window = window[len(window)-len(last):]
	for i, busy := range last {
		if isReading(busy) {
			window[i] = busy
		}
	}
}

// lastGood ends a history at its last reading.
func lastGood(window []float32, end time.Time) history {
	for step, busy := range slices.Backward(window) {
		if isReading(busy) {
			return history{load.NewSeries(window[:step+1], nil), end}
		}
		end = end.Add(-load.Step)
	}
	return history{}
}

func isReading(busy float32) bool { return busy >= 0 }
