// Package sandboxes draws the Sandboxes tab.
package sandboxes

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/views/ui"
)

// The tab's addresses.
const (
	ManagedPath   = "/autopilot/sandboxes"
	SettingsPath  = ManagedPath + "/settings"
	HistoryPath   = ManagedPath + "/history"
	WhatIfPath    = ManagedPath + "/what-if"
	ProvidersPath = ManagedPath + "/providers"
	SandboxPath   = HistoryPath + "/sandbox"
	PricesPath    = "/settings/prices"
	exportPath    = "/api/v1/tenant/sandboxes/autopilot/export.csv"
)

// Basis is what every figure and export of the tab is on: a period holds the cost that accrued in it.
const Basis = sandbox.BasisAccrued

var views = []ui.Tab{
	{Label: "Managed", Path: ManagedPath, Dated: true},
	{Label: "History", Path: HistoryPath, Dated: true},
	{Label: "What if", Path: WhatIfPath, Dated: true},
	{Label: "Providers", Path: ProvidersPath},
	{Label: "Settings", Path: SettingsPath},
	{Label: "Setup", Path: SetupPath},
}

// Tab is what every view shows above itself.
type Tab struct {
	Here     ui.Link
	Range    ui.Range
	Now      time.Time
	Names    ui.Names
	Settings sandbox.Settings
	IsAdmin  bool
	// ActiveCPUProviders bill CPU only while it is busy.
	ActiveCPUProviders []string

	// Totals is set for a view that has a period, and the other totals for one that has tiles.
	Totals   sandbox.Totals
	Previous sandbox.Totals
	// AllTime is the totals of the same filters over the longest period. It is zero where that would be slow to sum.
	AllTime sandbox.Totals

	// Purged is zero unless the period begins in purged time. LacksTotals means that the filters then cannot be summed.
	Purged      domain.Horizon
	LacksTotals bool
}

// HasTiles reports whether the view opens with the period's totals.
func (t Tab) HasTiles() bool {
	return !t.LacksTotals && (t.Here.Path == ManagedPath || t.Here.Path == HistoryPath)
}

func (t Tab) area() ui.Area {
	status := ui.Badge(ui.Neutral, "Routing is off")
	if t.Settings.Enabled {
		status = ui.Badge(ui.Good, "Routing: "+string(t.Settings.Policy))
	}
	return ui.Area{Title: "Sandboxes", Summary: "Cost and savings.", Views: views, Here: t.Here, Shared: t.shared(), Range: t.Range, Status: status}
}

// NamesOf returns the display names in an organization's prices.
func NamesOf(prices sandbox.Prices) ui.Names {
	names := ui.Names{}
	for _, provider := range prices.Providers() {
		names[provider] = prices.For(provider).DisplayName
	}
	return names
}

// shared is the address with only what carries from one view to another.
func (t Tab) shared() ui.Link {
	return t.Here.Only(slices.Concat(ui.RangeParams, sandbox.FilterParams, []string{"group_by"})...)
}

// history is the address of the runs behind the page's figures, with more filters as names and values in pairs.
func (t Tab) history(filters ...string) ui.Link {
	return t.shared().At(HistoryPath).With(filters...)
}

// withTag narrows a link to the runs that carry a tag.
func withTag(link ui.Link, tag sandbox.Tag) ui.Link {
	return link.With("tag_key", tag.Key, "group_search", "").Set("tag_value", tag.Value)
}

// AllTimeStart returns the first day of the longest period that a report can cover up to now.
func AllTimeStart(now time.Time) string {
	return now.AddDate(-domain.MaxPeriodYears, 0, 1).Format(time.DateOnly)
}

func (t Tab) overAllTime(link ui.Link) ui.Link {
	return link.With("range", "", "from", AllTimeStart(t.Now), "to", "")
}

func (t Tab) export(groupBy string) string {
	period := t.Range.Query()
	link := t.Here.Only(sandbox.FilterParams...).At(exportPath)
	return link.With("basis", string(Basis), "from", period.From, "to", period.To, "group_by", groupBy).String()
}

// SandboxLink returns the address of one sandbox's page. The id is in the query, since it may hold any character.
func SandboxLink(key sandbox.Key) ui.Link {
	return ui.Link{Path: SandboxPath}.With("provider", key.Provider, "id", key.ID)
}

const unpricedListURL = PricesPath + "#unpriced"

func rateFormURL(provider string) string {
	return ui.Link{Path: PricesPath}.With("edit", provider).String() + "#rate"
}
