package report

import "strconv"

// Counted returns a number and a noun whose plural ends in s, such as "1 host" or "2.5 days".
func Counted[N int | float64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatFloat(float64(n), 'f', -1, 64) + " " + noun
}
