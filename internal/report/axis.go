package report

import "math"

// axis maps the values from low to high onto the pixels from from to to.
type axis struct {
	low, high, step float64
	log             bool // low, high and step are then powers of ten
	from, to        float64
}

// newAxis widens a range to round numbers.
func newAxis(low, high float64, log bool, from, to float64) axis {
	if low > high { // there are no values
		low, high = 1, 1
	}
	if log {
		low, high = math.Floor(math.Log10(low)), math.Ceil(math.Log10(high))
		return axis{low, max(high, low+1), 1, true, from, to}
	}
	if high-low <= math.Abs(high)*1e-9 {
		high = low + max(1, math.Abs(low))
	}
	unit := math.Pow(10, math.Floor(math.Log10((high-low)/8)))
	step := 10 * unit
	for _, factor := range []float64{5, 2, 1} {
		if (high-low)/(factor*unit) <= 8 {
			step = factor * unit
		}
	}
	return axis{math.Floor(low/step) * step, math.Ceil(high/step) * step, step, false, from, to}
}

func (a axis) at(value float64) float64 {
	if a.log {
		value = math.Log10(value)
	}
	return a.from + (value-a.low)/(a.high-a.low)*(a.to-a.from)
}

func (a axis) ticks() []float64 {
	var ticks []float64
	for i := range int(math.Round((a.high-a.low)/a.step)) + 1 {
		tick := a.low + float64(i)*a.step
		if a.log {
			tick = math.Pow(10, tick)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}
