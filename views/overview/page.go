// Package overview draws the page that a person lands on, which covers sandboxes and CI together.
package overview

import (
	"autopilot/domain"
	"autopilot/domain/alert"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/reports"
	"autopilot/domain/overview"
	"autopilot/domain/spend"
	"autopilot/views/citab"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

const (
	// Path is the page's address. WholeParam asks for the parts that otherwise load once the rest is showing.
	Path       = "/autopilot/overview"
	WholeParam = "whole"

	// These are the ids of the elements that htmx replaces with Actions, Alerts and Budgets.
	AlertsID  = "open-alerts"
	ActionsID = "next-actions"
	BudgetsID = "fullest-budgets"

	byProductID = "by-product"

	// These are presets of the date range.
	thisMonth = "this-month"
	lastMonth = "last-month"
	last7Days = "7d"
)

// View is what the page shows.
type View struct {
	overview.Summary
	Names   ui.Names
	IsAdmin bool
	GitHub  connection.Status
	// Slow is nil unless the address asks for the whole page.
	Slow *SlowParts
}

// SlowParts take longer to read the more is stored.
type SlowParts struct {
	Actions []overview.Action
	Alerts  []alert.Alert
	Budgets overview.Budgets
}

var productNames = map[spend.Product]string{spend.Sandboxes: "Sandboxes", spend.CI: "CI"}

// productLink leads to a product's own report, for its default 30 days.
func productLink(product spend.Product) ui.Link {
	if product == spend.CI {
		return ui.Link{Path: citab.OverviewPath}
	}
	return ui.Link{Path: sandboxes.ManagedPath}
}

func monthLink(product spend.Product) ui.Link {
	return productLink(product).With("range", thisMonth)
}

func savedLink(product spend.Product) ui.Link {
	if product == spend.Sandboxes {
		return monthLink(product).With("routed", "true")
	}
	return monthLink(product)
}

func periodLink(product spend.Product, period domain.Period) ui.Link {
	query := ui.Range{Period: period}.Query()
	return productLink(product).With("from", query.From, "to", query.To)
}

// runsLink leads to a list of runs, with filters as names and values in pairs.
func runsLink(filters ...string) ui.Link {
	return ui.Link{Path: sandboxes.HistoryPath}.With(filters...)
}

// jobsLink leads to the CI jobs that have a flag.
func jobsLink(flag reports.Flag) ui.Link {
	return citab.JobsLink(reports.Filter{}).With(string(flag), "true")
}

func unpricedLink(product spend.Product) ui.Link {
	if product == spend.CI {
		return jobsLink(reports.FlagUnpriced)
	}
	return runsLink("unpriced", "true")
}

func runningLink(filters ...string) ui.Link {
	return runsLink("state", "running", "capped", "false", "order", "oldest").With(filters...)
}

// rowsOf leads to the rows behind a sum: straight there with one product, and otherwise by way of the table that splits it.
func (v View) rowsOf(link func(spend.Product) ui.Link) string {
	if len(v.Products) == 1 {
		return link(v.Products[0].Product).String()
	}
	return "#" + byProductID
}

func (v View) chart() ui.Chart {
	chart := ui.Chart{Step: v.Recent.Period.Step(), Names: v.Names}
	for _, point := range v.Recent.Series {
		chart.Points = append(chart.Points, point.Point)
	}
	for _, row := range v.Recent.ByProvider {
		if row.Cost() > 0 {
			chart.Providers = append(chart.Providers, row.Provider)
		}
	}
	return chart
}

// ciAdvice is what to say while there is no CI cost to show, and the name of the link to CI's setup.
func (v View) ciAdvice() (advice, link string) {
	if v.GitHub.Import.State == connection.Failed {
		return "The connection to GitHub is broken, so no job can be imported.", "See how to fix it"
	}
	if v.GitHub.Connected {
		return "GitHub is connected, and what your CI costs will show here as its jobs are imported.", "See the import"
	}
	return "Connect GitHub to see what your last 90 days of Actions jobs cost, by repository and workflow.", "Set up CI"
}
