package model

// Stock is what a resource provider has and what is taken of it.
type Stock struct {
	// Capacity is (total - reserved) * allocation ratio.
	Capacity Resources
	Used     Resources
	// MaxUnit is the most that one server may take. Zero means no known limit.
	MaxUnit Resources
}

// Lacks returns the first class in which the stock cannot serve the amounts.
func (s *Stock) Lacks(amounts Resources) (Class, bool) {
	capacity, used, maxUnit := s.Capacity, s.Used, s.MaxUnit
	for i, amount := range amounts {
		c := Class(i)
		if amount == 0 {
			continue
		}
		if unit := maxUnit.Of(c); used.Of(c)+amount > capacity.Of(c) || unit > 0 && amount > unit {
			return c, true
		}
	}
	return 0, false
}
