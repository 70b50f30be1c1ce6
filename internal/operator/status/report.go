// Package status answers "how is my cloud?" on one screen, and says what to do next.
package status

import (
	"context"
	"fmt"

	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/core/status"
	"nova-crossfill/internal/operator/mover"
	"nova-crossfill/internal/operator/source"
)

// Report is what status prints.
type Report struct {
	*status.Cloud
	// Next has the most urgent first.
	Next     []Step   `json:"next"`
	Warnings []string `json:"warnings"`

	cloud   *moves.Cloud
	onFiles bool
}

// Read sums up the cloud that the source has just given. It does without a history that cannot be read.
func Read(ctx context.Context, from source.Source, c *moves.Cloud, disabled mover.Disabled) *Report {
	r := &Report{Warnings: append([]string{}, from.Notes()...), cloud: c}
	var history []status.Record
	var err error
	switch from := from.(type) {
	case *source.Live:
		history, err = from.DB.Stays(ctx, c.Now)
	case *source.Files:
		r.onFiles = true
		history, err = historyIn(from, c)
	}
	if err != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("The rate of growth is not known: %v", err))
	}
	r.Cloud = status.Of(c, disabled, history)
	r.advise(disabled, from.LostReadings() != nil)
	return r
}
