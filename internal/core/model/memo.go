package model

// Memo returns f with its results remembered, for work that depends only on
// something that many hosts share, such as their Traits or Membership. The
// result is for one goroutine.
func Memo[K comparable, V any](f func(K) V) func(K) V {
	var (
		seen      map[K]V
		lastKey   K
		lastValue V
		started   bool
	)
	return func(key K) V {
		// Neighbouring hosts are mostly alike, and a comparison is cheaper than a look-up.
		if started && key == lastKey {
			return lastValue
		}
		if started {
			if seen == nil {
				seen = map[K]V{lastKey: lastValue}
			}
			if value, ok := seen[key]; ok {
				lastKey, lastValue = key, value
				return value
			}
		}
		lastKey, lastValue, started = key, f(key), true
		if seen != nil {
			seen[key] = lastValue
		}
		return lastValue
	}
}
