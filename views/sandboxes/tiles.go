package sandboxes

import (
	"autopilot/domain/sandbox"
	"autopilot/views/format"
	"autopilot/views/ui"
)

func (t Tab) tiles() []ui.Tile {
	now := t.Totals
	before := t.Previous
	running := t.history("state", string(sandbox.Running), "order", "oldest")
	return []ui.Tile{
		ui.CountTile("Sandboxes", now.Sandboxes, before.Sandboxes, sandboxesHint(now.Usage), t.history().String()),
		t.costTile(),
		t.savedTile(),
		ui.CountTile("Routed", now.Routed, before.Routed, "Runs moved off your first provider", t.shared().With("routed", "true").String()),
		// What was running during the previous period is not known, so this tile shows no change.
		{Label: "Running", Value: format.Count(now.Running), Hint: runningHint(now), Href: running.String()},
		t.unpricedTile(),
	}
}

// runningHint accounts for the difference from the Overview, which counts only the runs that still accrue cost.
func runningHint(t sandbox.Totals) string {
	if t.Running > 0 && t.Capped > 0 {
		return "No stop reported yet; the Overview leaves out capped ones"
	}
	return "No stop reported yet"
}

func sandboxesHint(u sandbox.Usage) string {
	if u.AllRuns() == u.Sandboxes {
		return "Started in the period"
	}
	return "Started in the period; " + describeRuns(u)
}

// describeRuns returns words such as "12 runs" or "12 runs, 3 carried in from earlier".
func describeRuns(u sandbox.Usage) string {
	runs := countRuns(u.AllRuns())
	if u.CarriedIn == 0 {
		return runs
	}
	return runs + ", " + format.Count(u.CarriedIn) + " carried in from earlier"
}

func countRuns(n int64) string {
	return format.Plural(n, "run", "runs")
}

func (t Tab) costTile() ui.Tile {
	href := t.shared().At(ManagedPath).String()
	if isWhollyUnpriced(t.Totals.Usage) {
		return ui.Tile{Label: "Estimated cost", Value: "Unpriced", Hint: "No run here has a price", Tone: ui.Warn, Href: href}
	}

	hint := "Accrued in the period"
	if unpriced := t.Totals.AllUnpriced(); unpriced > 0 {
		hint += ", without " + countUnpriced(unpriced)
	}
	return ui.MoneyTile("Estimated cost", t.Totals.Cost, t.Previous.Cost, hint, href)
}

func (t Tab) savedTile() ui.Tile {
	href := t.shared().At(ManagedPath).With("routed", "true").String()
	tile := ui.MoneyTile("Saved", t.Totals.Saved, t.Previous.Saved, "Against your first provider", href)
	if t.Totals.SavingCeilings > 0 {
		tile.Value = "up to " + tile.Value
	}
	return tile
}

func (t Tab) unpricedTile() ui.Tile {
	href := t.Here.Only(ui.RangeParams...).At(PricesPath).String() + "#unpriced"
	tile := ui.CountTile("Unpriced", t.Totals.AllUnpriced(), t.Previous.AllUnpriced(), "Runs with no price, so no cost", href)
	if t.Totals.AllUnpriced() > 0 {
		tile.Tone = ui.Warn
	}
	return tile
}

// isWhollyUnpriced reports whether a cost of zero would only mean that no price is known.
func isWhollyUnpriced(u sandbox.Usage) bool {
	return u.AllRuns() > 0 && u.AllUnpriced() == u.AllRuns()
}
