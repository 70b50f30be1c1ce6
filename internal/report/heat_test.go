package report

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func heatOf(shares []float64) string {
	return Heat{From: -72, Hot: 0.95, Rows: []HeatRow{{Name: "<a>", Shares: shares}}}.SVG()
}

func TestAHeatMapKeepsOneHotStepOfMany(t *testing.T) {
	shares := make([]float64, 100_000)
	shares[777] = 1.2
	svg := heatOf(shares)
	if !strings.Contains(svg, `fill="`+shades[hotShade]+`" d="M1 0h1v1H1z"`) || !strings.Contains(svg, ">120%<") {
		t.Errorf("no hot cell in\n%s", svg)
	}
	if len(svg) > 8000 || strings.Contains(svg, "<a>") {
		t.Errorf("too large, or not escaped:\n%s", svg)
	}
}

func TestAHeatMapDrawsNoReadingApartFromIdle(t *testing.T) {
	for _, shares := range [][]float64{nil, slices.Repeat([]float64{math.NaN()}, 10)} {
		if svg := heatOf(shares); strings.Contains(svg, "matrix") || strings.Contains(svg, "NaN") {
			t.Errorf("cells are drawn for %v:\n%s", shares, svg)
		}
	}
	if svg := heatOf([]float64{math.NaN(), 0}); !strings.Contains(svg, `fill="`+shades[0]+`" d="M1 0h1v1H1z"`) {
		t.Errorf("the second cell alone is not idle in\n%s", svg)
	}
}
