package report

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/plot"
)

// The plotting area of a chart, in the units of its viewBox.
const left, right, top, bottom = 50, 310, 10, 230

// chart is a chart as the template draws it.
type chart struct {
	Title, Caption string
	X, Y           axis
	Lines          []line
}

type axis struct {
	Title     string
	Ticks     []tick
	low, high float64
	from, to  float64 // where those are drawn
}

type tick struct {
	At    float64
	Label string
}

type line struct {
	Label, Colour string
	Points        string
	Dots          []dot
}

type dot struct {
	X, Y, Radius float64
	Colour, Text string
}

type point struct{ x, y float64 }

func newChart(title, caption string, x, y axis) chart {
	x.place(left, right)
	y.place(bottom, top)
	return chart{Title: title, Caption: caption, X: x, Y: y}
}

func linear(title string, low, high float64) axis {
	a := axis{Title: title, low: low, high: high}
	for _, t := range (plot.DefaultTicks{}).Ticks(low, high) {
		if !t.IsMinor() {
			a.Ticks = append(a.Ticks, tick{t.Value, fmt.Sprintf("%.4g", t.Value)})
		}
	}
	return a
}

// whole returns an axis with a tick at no more than eight whole numbers.
func whole(title string, low, high int, label func(int) string) axis {
	high = max(high, low+1)
	a := axis{Title: title, low: float64(low), high: float64(high)}
	for at := low; at <= high; at += (high-low)/8 + 1 {
		a.Ticks = append(a.Ticks, tick{float64(at), label(at)})
	}
	return a
}

func unit(title string) axis {
	a := whole(title, 0, 5, func(i int) string { return fmt.Sprint(float64(i) / 5) })
	for i := range a.Ticks {
		a.Ticks[i].At /= a.high
	}
	a.high = 1
	return a
}

func (a *axis) place(from, to float64) {
	a.from, a.to = from, to
	for i, t := range a.Ticks {
		a.Ticks[i].At = a.at(t.At)
	}
}

func (a *axis) at(value float64) float64 {
	return tenths(a.from + float64((a.to-a.from)*((value-a.low)/(a.high-a.low))))
}

func tenths(x float64) float64 { return math.Round(x*10) / 10 }

// add draws a line. It leaves out points too close to show, so a page's size
// does not follow the sample's.
func (c *chart) add(label, colour string, points []point) *line {
	var (
		b    strings.Builder
		last point
	)
	for i, p := range points {
		at := point{c.X.at(p.x), c.Y.at(p.y)}
		if i == 0 || i == len(points)-1 || math.Abs(at.x-last.x)+math.Abs(at.y-last.y) >= 1 {
			fmt.Fprintf(&b, "%g,%g ", at.x, at.y)
			last = at
		}
	}
	c.Lines = append(c.Lines, line{Label: label, Colour: colour, Points: b.String()})
	return &c.Lines[len(c.Lines)-1]
}

func (c *chart) mark(l *line, p point, radius float64, text string) {
	l.Dots = append(l.Dots, dot{c.X.at(p.x), c.Y.at(p.y), tenths(radius), l.Colour, text})
}
