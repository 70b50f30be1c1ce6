package scheduler

import (
	"context"
	"slices"
	"time"

	"nova-crossfill/internal/service/keys"
)

// keysInterval is how late a change to a flavor may be noticed, since nova sends no cast for one.
const keysInterval = time.Minute

// Keys returns what decides whether a crossfill: key has an effect.
func (r *Rules) Keys() keys.Config {
	return keys.Config{Packs: r.CrossFill != nil, Policies: r.Pipeline.Policies}
}

// watchKeys warns once of each crossfill: key that has no effect, until the context ends.
func (s *Service) watchKeys(ctx context.Context) {
	var warned []string
	for {
		// A database that is down has its own warning.
		if warnings, err := s.rules.Load().Keys().Warnings(ctx, s.DB); err == nil {
			for _, warning := range warnings {
				if !slices.Contains(warned, warning) {
					s.log.Warn(warning)
				}
			}
			warned = warnings
		}
		select {
		case <-ctx.Done():
			return
		case <-s.keysChanged:
		case <-time.After(keysInterval):
		}
	}
}

func (s *Service) reviewKeysSoon() {
	select {
	case s.keysChanged <- struct{}{}:
	default:
	}
}
