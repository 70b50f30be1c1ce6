package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Lines is a line chart.
type Lines struct {
	Title, XLabel, YLabel string
	Series                []Series
	// LogY makes the y axis logarithmic, and leaves out values that are not above zero.
	LogY bool
}

// Series is one line. X and Y have the same length.
type Series struct {
	Name   string
	X, Y   []float64
	Dashed bool
}

// Above this many points, markers would hide the line.
const maxMarkers = 40

// SVG draws the chart.
func (l Lines) SVG() string {
	var names []string
	lowX, highX, lowY, highY := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	if !l.LogY {
		lowY = 0
	}
	for _, s := range l.Series {
		names = append(names, s.Name)
		for i, y := range s.Y {
			if l.shows(y) {
				lowX, highX, lowY, highY = min(lowX, s.X[i]), max(highX, s.X[i]), min(lowY, y), max(highY, y)
			}
		}
	}
	c := newCanvas(l.Title)
	c.legend(names)
	c.text(margin, c.top+4, "start", soft, l.YLabel)
	c.top += 26
	x := newAxis(lowX, highX, false, 76, chartWidth-2*margin)
	y := newAxis(lowY, highY, l.LogY, c.top+300, c.top)
	for _, tick := range y.ticks() {
		c.line(x.from, y.at(tick), x.to, y.at(tick), rule, "")
		c.text(x.from-8, y.at(tick), "end", soft, short(tick))
	}
	c.xAxis(x, y.from, l.XLabel)
	for n, s := range l.Series {
		var points strings.Builder
		for i, value := range s.Y {
			if !l.shows(value) {
				continue
			}
			fmt.Fprintf(&points, "%.1f,%.1f ", x.at(s.X[i]), y.at(value))
			if len(s.Y) <= maxMarkers {
				c.add(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"><title>%s: %s at %s</title></circle>`,
					x.at(s.X[i]), y.at(value), colour(n), escaped(s.Name), short(value), short(s.X[i]))
			}
		}
		style := ""
		if s.Dashed {
			style = dashed
		}
		c.add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round"%s><title>%s</title></polyline>`,
			points.String(), colour(n), style, escaped(s.Name))
	}
	return c.document()
}

func (l Lines) shows(y float64) bool {
	return !math.IsNaN(y) && !math.IsInf(y, 0) && (y > 0 || !l.LogY)
}

// Bars is a chart of horizontal bars, from zero.
type Bars struct {
	Title, XLabel string
	// Legend names the colours, if they need names.
	Legend []string
	Bars   []Bar
	Marks  []Mark
}

// Bar is one bar. Bars in a row that share a Label are drawn as a group.
type Bar struct {
	Label string
	Value float64
	// Low and High, if they differ, are drawn as a whisker.
	Low, High float64
	// Note follows the value.
	Note string
	// Colour is an index into the legend, or just a number.
	Colour int
}

// Mark is a named vertical line.
type Mark struct {
	Label string
	At    float64
}

// SVG draws the chart.
func (b Bars) SVG() string {
	const thickness, gap = 20.0, 9.0
	c := newCanvas(b.Title)
	c.legend(b.Legend)
	c.top += 18 * float64(len(b.Marks))
	var labels []string
	var high, noteWidth float64
	tops := make([]float64, len(b.Bars))
	bottom := c.top
	for i, bar := range b.Bars {
		if b.startsGroup(i) {
			bottom += gap
		}
		tops[i], bottom = bottom, bottom+thickness+1
		labels = append(labels, bar.Label)
		high, noteWidth = max(high, bar.Value, bar.High), max(noteWidth, textWidth(bar.caption()))
	}
	for _, mark := range b.Marks {
		high = max(high, mark.At)
	}
	top, left := c.top, labelsEnd(labels)
	x := newAxis(0, high, false, left+8, chartWidth-margin-min(noteWidth, 300)-8)
	c.xAxis(x, bottom+gap, b.XLabel)
	for i, bar := range b.Bars {
		middle := tops[i] + thickness/2
		if b.startsGroup(i) {
			c.text(left, middle, "end", ink, clipped(bar.Label, maxLabel))
		}
		c.rect(x.from, tops[i], x.at(bar.Value)-x.from, thickness, colour(bar.Colour), ` rx="2"`, bar.Label+": "+bar.caption())
		if bar.Low != bar.High {
			c.add(`<path d="M%.1f %.1fv10m0 -5H%.1fm0 -5v10" fill="none" stroke="%s"/>`, x.at(bar.Low), middle-5, x.at(bar.High), ink)
		}
		c.text(x.at(max(bar.Value, bar.High))+8, middle, "start", ink, bar.caption())
	}
	c.marks(b.Marks, x, top, bottom+gap)
	return c.document()
}

func (b Bars) startsGroup(i int) bool { return i == 0 || b.Bars[i].Label != b.Bars[i-1].Label }

func (b Bar) caption() string { return strings.TrimSpace(short(b.Value) + " " + b.Note) }

// marks labels each line in a row of its own above top.
func (c *canvas) marks(marks []Mark, x axis, top, bottom float64) {
	for i, mark := range marks {
		at, y := x.at(mark.At), top-9-18*float64(i)
		c.line(at, y-6, at, bottom, ink, dashed)
		if at > chartWidth/2 {
			c.text(at-6, y, "end", ink, mark.Label)
		} else {
			c.text(at+6, y, "start", ink, mark.Label)
		}
	}
}

// Gantt is a chart of rectangles in named rows.
type Gantt struct {
	Title, XLabel string
	Legend        []string
	Rows          []string
	Boxes         []Box
	Marks         []Mark
}

// Box is a rectangle in a row. Boxes that overlap get lanes of their own.
type Box struct {
	Row        int
	Start, End float64
	// Label is drawn if it fits, and Tip is shown under the pointer.
	Label, Tip string
	Colour     int
}

// SVG draws the chart.
func (g Gantt) SVG() string {
	c := newCanvas(g.Title)
	c.legend(g.Legend)
	c.top += 18 * float64(len(g.Marks))
	lane, lanes := g.lanes()
	tops, heights := make([]float64, len(g.Rows)+1), make([]float64, len(g.Rows))
	tops[0] = c.top
	for row, n := range lanes {
		heights[row] = max(3, min(22, 132/float64(max(n, 1))))
		tops[row+1] = tops[row] + heights[row]*float64(max(n, 1)) + 6
	}
	var high float64
	for _, box := range g.Boxes {
		high = max(high, box.End)
	}
	for _, mark := range g.Marks {
		high = max(high, mark.At)
	}
	left := labelsEnd(g.Rows)
	x := newAxis(0, high, false, left+8, chartWidth-2*margin)
	c.xAxis(x, tops[len(g.Rows)], g.XLabel)
	for row, name := range g.Rows {
		c.text(left, (tops[row]+tops[row+1])/2, "end", ink, clipped(name, maxLabel))
		c.line(x.from, tops[row+1], x.to, tops[row+1], rule, "")
	}
	for i, box := range g.Boxes {
		width, height := max(x.at(box.End)-x.at(box.Start), 1), heights[box.Row]
		top := tops[box.Row] + 3 + height*float64(lane[i])
		c.rect(x.at(box.Start), top, width, height, colour(box.Colour), ` stroke="#fff" stroke-width=".5"`, cmp.Or(box.Tip, box.Label))
		if box.Label != "" && height >= 16 && textWidth(box.Label) < width-4 {
			c.add(`<g pointer-events="none">`)
			c.text(x.at(box.Start)+width/2, top+height/2, "middle", "#fff", box.Label)
			c.add(`</g>`)
		}
	}
	c.marks(g.Marks, x, tops[0], tops[len(g.Rows)])
	return c.document()
}

// lanes returns each box's lane, and how many lanes each row has.
func (g Gantt) lanes() (ofBox, ofRow []int) {
	ofBox, ofRow = make([]int, len(g.Boxes)), make([]int, len(g.Rows))
	order := make([]int, len(g.Boxes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(g.Boxes[a].Start, g.Boxes[b].Start) })
	ends := make([][]float64, len(g.Rows))
	for _, i := range order {
		box := g.Boxes[i]
		lane := slices.IndexFunc(ends[box.Row], func(end float64) bool { return end <= box.Start })
		if lane < 0 {
			lane, ends[box.Row] = len(ends[box.Row]), append(ends[box.Row], 0)
		}
		ends[box.Row][lane], ofBox[i], ofRow[box.Row] = box.End, lane, len(ends[box.Row])
	}
	return ofBox, ofRow
}
