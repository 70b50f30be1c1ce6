package weigher

import (
	"errors"

	"nova-crossfill/internal/model"
	"nova-crossfill/internal/option"
)

// crossFill returns each host's value in [0, 1), higher for a better fit. The
// value is not normalised again, and the function is for one goroutine.
func crossFill(*option.CrossFill, *model.Request) (func(*model.Host) float64, error) {
	return nil, errors.New("the cross-fill weigher is not built yet")
}
