package model

import "slices"

// Override returns the least value of a metadata key over the aggregates, as
// nova overrides an option. It reports false if none has the key, or if any value does not parse.
func Override[N int64 | float64](m *Membership, key string, parse func(string) (N, bool)) (N, bool) {
	var numbers []N
	for _, value := range m.Values(key) {
		n, ok := parse(value)
		if !ok {
			return 0, false
		}
		numbers = append(numbers, n)
	}
	if len(numbers) == 0 {
		return 0, false
	}
	return slices.Min(numbers), true
}
