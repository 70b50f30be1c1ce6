package crossfill

// within reports whether size is at most room in every dimension.
func within(size, room Vector) bool {
	for d, amount := range size {
		if amount > room[d] {
			return false
		}
	}
	return true
}

func subtract(from, size Vector) {
	for d, amount := range size {
		from[d] -= amount
	}
}

// squaredShares is the squared length of v, with each dimension as a share of its limit.
func squaredShares(v, limit Vector) int64 {
	var sum int64
	for d, amount := range v {
		if limit[d] > 0 {
			share := whole * amount / limit[d]
			sum += share * share
		}
	}
	return sum
}
