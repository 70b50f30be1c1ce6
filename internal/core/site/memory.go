package site

import (
	"time"

	"nova-crossfill/internal/core/model"
)

// Remembering returns the rules for all the decisions of one request, in one goroutine. See Review.Again.
func Remembering(all []Rules) (own []Rules) {
	for _, rules := range all {
		own = append(own, func(req *model.Request, now time.Time) Review {
			review := rules(req, now)
			if review.Again != nil {
				rules = review.Again
			}
			return review
		})
	}
	return own
}
