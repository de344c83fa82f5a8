package billingtab

import (
	"autopilot/domain/billing/focus"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

const focusPath = "/api/v1/tenant/focus.csv"

// ExportView is what the export of a period would hold.
type ExportView struct {
	Tab
	TagKey  string
	Summary focus.Summary
}

func (v ExportView) download() string {
	period := v.Range.Query()
	return ui.Link{Path: focusPath}.With("from", period.From, "to", period.To, "group_by", v.TagKey).String()
}

// inPeriod links to another page for the same dates.
func (v ExportView) inPeriod(path string, pairs ...string) string {
	return v.Here.Only(ui.RangeParams...).At(path).With(pairs...).String()
}

func (v ExportView) unpricedRuns() string {
	return v.inPeriod(sandboxes.HistoryPath, "basis", "accrued", "unpriced", "true")
}

func (v ExportView) unpricedJobs() string {
	return v.inPeriod(citab.JobsPath, "unpriced", "true")
}

func (v ExportView) tiles() []ui.Tile {
	runs, jobs := v.Summary.Sandboxes, v.Summary.CI
	leftOut := ui.CountTile("Left out", v.Summary.Unpriced(), 0, "Runs and jobs with no price", v.unpricedRuns())
	if runs.AllUnpriced() == 0 && jobs.Unpriced > 0 {
		leftOut.Href = v.unpricedJobs()
	}
	return []ui.Tile{
		ui.MoneyTile("Total", v.Summary.Cost(), 0, "What the file adds up to", v.Here.String()+"#download"),
		ui.MoneyTile("Sandboxes", runs.Cost, 0, format.Plural(runs.AllRuns()-runs.AllUnpriced(), "run", "runs"), v.inPeriod(sandboxes.ManagedPath, "basis", "accrued")),
		ui.MoneyTile("CI", jobs.Cost, 0, format.Plural(jobs.Jobs-jobs.Unpriced, "job", "jobs"), v.inPeriod(citab.OverviewPath)),
		leftOut,
	}
}

var tagKeyField = ui.Field{Name: "group_by", Label: "Split by tag key", Attrs: map[string]any{"placeholder": "Optional, such as customer"}}
