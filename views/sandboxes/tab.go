// Package sandboxes draws the Sandboxes tab.
package sandboxes

import (
	"slices"
	"time"

	"autopilot/domain/sandbox"
	"autopilot/views/ui"
)

// The tab's addresses.
const (
	ManagedPath  = "/autopilot/sandboxes"
	SettingsPath = ManagedPath + "/settings"
	HistoryPath  = ManagedPath + "/history"
	PricesPath   = "/settings/prices"
	exportPath   = "/api/v1/tenant/sandboxes/autopilot/export.csv"
)

var views = []ui.Tab{{Label: "Managed", Path: ManagedPath}, {Label: "Settings", Path: SettingsPath}, {Label: "History", Path: HistoryPath}}

// Tab is what all three views show above themselves.
type Tab struct {
	Here     ui.Link
	Range    ui.Range
	Now      time.Time
	Names    ui.Names
	Settings sandbox.Settings
	Totals   sandbox.Totals
	Previous sandbox.Totals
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

func (t Tab) withTag(tag sandbox.Tag) string {
	return t.Here.With("tag_key", tag.Key).Set("tag_value", tag.Value).String()
}

func (t Tab) export(groupBy string) string {
	period := t.Range.Query()
	return t.Here.Only(sandbox.FilterParams...).At(exportPath).With("from", period.From, "to", period.To, "group_by", groupBy).String()
}

func (t Tab) tiles() []ui.Tile {
	now := t.Totals
	before := t.Previous
	managed := t.shared().At(ManagedPath)
	history := t.shared().At(HistoryPath)
	unpriced := ui.CountTile("Unpriced", now.Unpriced, before.Unpriced, "No price for the provider or size, so no cost",
		t.Here.Only(ui.RangeParams...).At(PricesPath).String()+"#unpriced")
	if now.Unpriced > 0 {
		unpriced.Tone = ui.Warn
	}
	return []ui.Tile{
		ui.CountTile("Sandboxes", now.Sandboxes, before.Sandboxes, "Started in the period", history.String()),
		ui.MoneyTile("Estimated cost", now.Cost, before.Cost, "Run time, billed each provider's way", managed.String()),
		ui.MoneyTile("Saved", now.Saved, before.Saved, "Against your first provider", managed.With("routed", "true").String()),
		ui.CountTile("Routed", now.Routed, before.Routed, "Moved off your first provider", t.shared().With("routed", "true").String()),
		ui.CountTile("Running", now.Running, before.Running, "No stop reported; costed for up to 24 hours", history.With("state", "running", "order", "oldest").String()),
		unpriced,
	}
}

type chip struct {
	name, value string
	without     ui.Link
}

func (t Tab) chips() (chips []chip) {
	query := t.Here.Query
	for _, filter := range [][2]string{{"provider", "Provider"}, {"size_class", "Size"}, {"state", "State"}, {"routed", "Routed"}, {"sandbox_id", "Sandbox"}} {
		value := query.Get(filter[0])
		switch filter[0] {
		case "provider":
			value = t.Names.Of(value)
		case "routed":
			value = ui.Names{"true": "yes", "false": "no"}.Of(value)
		}
		if value != "" {
			chips = append(chips, chip{name: filter[1], value: value, without: t.Here.With(filter[0], "", "order", "")})
		}
	}
	if key := query.Get("tag_key"); key != "" {
		chips = append(chips, chip{name: key, value: query.Get("tag_value"), without: t.Here.With("tag_key", "", "tag_value", "")})
	}
	return chips
}
