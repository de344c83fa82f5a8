package ui

import (
	"strings"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/views/format"
)

const (
	maxChartSeries = 8
	maxAxisLabels  = 8
	gridLines      = 4
	otherProviders = "Other providers"
)

// stepLayouts writes the start of a bucket on the axis, and in full.
var stepLayouts = map[domain.Step]struct{ label, title string }{
	domain.StepHour:  {label: "15:04", title: "Jan 2, 15:04"},
	domain.StepDay:   {label: "Jan 2", title: "Mon, Jan 2, 2006"},
	domain.StepMonth: {label: "Jan 2006", title: "January 2006"},
}

// Chart is cost over time, stacked by provider.
type Chart struct {
	Step      domain.Step
	Points    []pricing.Point
	Providers []string // most expensive first
	Names     Names
}

// column is one bar. Its heights are fractions of the plot's height.
type column struct {
	label    string
	title    string
	total    pricing.Money
	segments []segment
}

type segment struct {
	provider string
	cost     pricing.Money
	base     float64
	height   float64
}

func (c Chart) legend() []string {
	if len(c.Providers) <= maxChartSeries {
		return c.Providers
	}
	return append(c.Providers[:maxChartSeries-1:maxChartSeries-1], otherProviders)
}

// plot returns the columns, and the cost from one grid line to the next.
func (c Chart) plot() (columns []column, gridStep pricing.Money) {
	layouts := stepLayouts[c.Step]
	var tallest pricing.Money
	for _, point := range c.Points {
		col := column{label: point.Start.Format(layouts.label), title: point.Start.Format(layouts.title)}
		for _, cost := range point.ByProvider {
			col.total += cost
		}
		columns = append(columns, col)
		tallest = max(tallest, col.total)
	}

	gridStep = roundStep(tallest)
	for i, point := range c.Points {
		var stacked pricing.Money
		for _, provider := range c.legend() {
			cost := point.ByProvider[provider]
			if provider == otherProviders {
				cost = columns[i].total - stacked
			}
			if cost > 0 {
				columns[i].segments = append(columns[i].segments, segment{
					provider: provider,
					cost:     cost,
					base:     Share(stacked, gridLines*gridStep),
					height:   Share(cost, gridLines*gridStep),
				})
			}
			stacked += cost
		}
	}
	return columns, gridStep
}

// roundStep returns the least round step at which the grid reaches tallest.
func roundStep(tallest pricing.Money) pricing.Money {
	if tallest == 0 {
		return pricing.Dollar / gridLines
	}
	for unit := pricing.Money(1); ; unit *= 10 {
		for _, multiple := range []pricing.Money{10, 15, 20, 25, 30, 40, 50, 60, 80} {
			if unit*multiple*gridLines >= tallest {
				return unit * multiple
			}
		}
	}
}

// moneyColumn gives every figure of the chart one precision.
func moneyColumn(columns []column) format.MoneyColumn {
	return format.NewMoneyColumn(columns, func(col column) pricing.Money { return col.total })
}

// cost returns what a provider adds to the column.
func (col column) cost(provider string) pricing.Money {
	for _, s := range col.segments {
		if s.provider == provider {
			return s.cost
		}
	}
	return 0
}

// describe returns the column's figures as a screen reader says them.
func (col column) describe(names Names, money format.MoneyColumn) string {
	parts := []string{col.title + ": " + money.Format(col.total)}
	for _, s := range col.segments {
		parts = append(parts, names.Of(s.provider)+" "+money.Format(s.cost))
	}
	return strings.Join(parts, ", ")
}

// xPosition returns the position, as a percentage, of a point that is at columns from the left.
func xPosition(columns int, at float64) string {
	return percent(at / float64(columns))
}

func labelEvery(columns, maxLabels int) int {
	return (columns + maxLabels - 1) / maxLabels
}
