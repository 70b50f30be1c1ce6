package report

// Scatter is a chart of a few named points. Both axes begin at zero.
type Scatter struct {
	Title, XLabel, YLabel string
	Points                []Point
}

// Point is named in the legend, since points may lie too close for labels. Colour is an index into the palette.
type Point struct {
	Label  string
	X, Y   float64
	Colour int
}

// SVG draws the chart.
func (s Scatter) SVG() string {
	var (
		labels       []string
		highX, highY float64
	)
	for _, p := range s.Points {
		labels = append(labels, p.Label)
		highX = max(highX, p.X)
		highY = max(highY, p.Y)
	}
	c := newCanvas(s.Title)
	c.legendIn(labels, func(i int) int { return s.Points[i].Colour })
	c.text(margin, c.top+4, "start", soft, s.YLabel)
	c.top += 26
	x := newAxis(0, highX, false, 76, chartWidth-2*margin)
	y := newAxis(0, highY, false, c.top+300, c.top)
	for _, tick := range y.ticks() {
		c.line(x.from, y.at(tick), x.to, y.at(tick), rule, "")
		c.text(x.from-8, y.at(tick), "end", soft, short(tick))
	}
	c.xAxis(x, y.from, s.XLabel)
	// Each point is smaller than those before it, so that none is hidden.
	for i, p := range s.Points {
		c.add(`<circle cx="%.1f" cy="%.1f" r="%d" fill="%s" stroke="#fff"><title>%s</title></circle>`,
			x.at(p.X), y.at(p.Y), 4+len(s.Points)-i, colour(p.Colour), escaped(p.Label))
	}
	return c.document()
}
