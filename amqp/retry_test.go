package amqp

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetriesSlowDownAndOutlastALongOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		var last time.Time
		most := 100 * time.Millisecond
		err := retry(ctx, outagePauses(), func() error {
			if pause := time.Since(last); !last.IsZero() {
				if pause < most/2 || pause > most {
					t.Errorf("paused for %v, want %v to %v", pause, most/2, most)
				}
				most = min(2*most, 5*time.Second)
			}
			last = time.Now()
			return errLost
		})
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("gave up with %v", err)
		}
	})
}
