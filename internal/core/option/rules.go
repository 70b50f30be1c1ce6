package option

import "nova-crossfill/internal/core/site"

// Rules are the settings that decide a server's host.
type Rules struct {
	Prefilters Prefilters
	Filters    Filters
	// Weighers are stock's as they stand. Their CrossFill is not nil.
	Weighers     Weighers
	ScarceTraits []string
	SubsetSize   int
	ShuffleTies  bool
	Site         []site.Rules
}
