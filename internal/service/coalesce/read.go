package coalesce

import "errors"

var errAbandoned = errors.New("a shared read was abandoned")

// Reads shares a read among the callers that want the same thing.
type Reads[K comparable, V any] struct {
	group Group[K, *result[V]]
}

type result[V any] struct {
	value V
	err   error
}

// Do returns the result of a read that began after this call did.
func (r *Reads[K, V]) Do(key K, read func() (V, error)) (V, error) {
	// The error stands if the caller that reads for this one panics.
	own := &result[V]{err: errAbandoned}
	r.group.Do(key, own, func(results []*result[V]) {
		value, err := read()
		for _, each := range results {
			*each = result[V]{value, err}
		}
	})
	return own.value, own.err
}
