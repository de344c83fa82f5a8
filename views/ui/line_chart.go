package ui

import (
	"fmt"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/views/format"
)

// LineChart is the median and the 95th percentile of some length of time, over time.
type LineChart struct {
	Label  string // what was measured, such as "Run time"
	Step   domain.Step
	Points []LinePoint
}

// LinePoint is one bucket of time. One with no Count leaves a gap in the lines.
type LinePoint struct {
	Start  time.Time
	Count  int64
	Median time.Duration
	P95    time.Duration
}

// line is one of the chart's two series.
type line struct {
	name    string
	class   string
	valueOf func(LinePoint) time.Duration
}

var lines = []line{
	{name: "Median", class: "line-median", valueOf: func(p LinePoint) time.Duration { return p.Median }},
	{name: "p95", class: "line-p95", valueOf: func(p LinePoint) time.Duration { return p.P95 }},
}

func (l line) format(p LinePoint) string {
	if p.Count == 0 {
		return format.None
	}
	return format.Duration(l.valueOf(p))
}

func (c LineChart) title() string {
	return c.Label + " per " + string(c.Step)
}

func (c LineChart) titleOf(p LinePoint) string {
	return p.Start.Format(stepLayouts[c.Step].title)
}

// describe returns a point's figures as a screen reader says them.
func (c LineChart) describe(p LinePoint) string {
	if p.Count == 0 {
		return c.titleOf(p) + ": no jobs"
	}
	return c.titleOf(p) + ": median " + format.Duration(p.Median) + ", p95 " + format.Duration(p.P95)
}

// timeAxis is the time from one grid line to the next, as a whole number of one unit.
type timeAxis struct {
	step int
	unit time.Duration
}

var axisUnits = map[time.Duration]string{time.Second: "s", time.Minute: "min", time.Hour: "h"}

// axis returns the least round step at which the grid reaches every point.
func (c LineChart) axis() timeAxis {
	var longest time.Duration
	for _, p := range c.Points {
		longest = max(longest, p.P95)
	}
	for _, unit := range []time.Duration{time.Second, time.Minute} {
		for _, step := range []int{1, 2, 3, 5, 10, 15, 20, 30} {
			if axis := (timeAxis{step: step, unit: unit}); axis.top() >= longest {
				return axis
			}
		}
	}
	return timeAxis{step: int((longest-1)/(gridLines*time.Hour)) + 1, unit: time.Hour}
}

func (a timeAxis) top() time.Duration {
	return gridLines * time.Duration(a.step) * a.unit
}

func (a timeAxis) label(gridLine int) string {
	return format.Count(gridLine*a.step) + " " + axisUnits[a.unit]
}

// viewBox gives each point two units of width, and the plot 1,000 of height, so that every coordinate is a whole number.
func (c LineChart) viewBox() string {
	return fmt.Sprintf("0 0 %d 1000", 2*len(c.Points))
}

// paths returns the SVG paths of a line, and of the points that have no neighbor to draw it to.
func (c LineChart) paths(l line, axis timeAxis) (segments, dots string) {
	has := func(i int) bool { return i >= 0 && i < len(c.Points) && c.Points[i].Count > 0 }
	var joined, alone strings.Builder
	for i, p := range c.Points {
		at := fmt.Sprintf("%d %.0f", 2*i+1, 1000*(1-Share(l.valueOf(p), axis.top())))
		switch {
		case !has(i):
		case has(i - 1):
			joined.WriteString("L" + at)
		case has(i + 1):
			joined.WriteString("M" + at)
		default:
			alone.WriteString("M" + at + "h0")
		}
	}
	return joined.String(), alone.String()
}
