package option

// CrossFill configures the cross-fill weigher.
type CrossFill struct {
	// Multiplier is crossfill_weight_multiplier.
	Multiplier float64
}
