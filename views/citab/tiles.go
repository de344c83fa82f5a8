package citab

import (
	"math"
	"time"

	"autopilot/domain/ci/reports"
	"autopilot/views/format"
	"autopilot/views/ui"
)

func (v OverviewView) tiles(t Tab) []ui.Tile {
	now := v.Report.Totals
	before := v.Previous
	stats := v.Report.Stats
	filter := v.Report.Filter
	jobs := func(params ...string) string { return t.jobsLink(filter, params...).String() }
	flagged := func(flag reports.Flag) string { return jobs(string(flag), "true") }

	cost := ui.MoneyTile("Estimated cost", now.Cost, before.Cost, "Run time, billed each provider's way", jobs("order", "cost"))
	if now.Jobs > 0 && now.Unpriced == now.Jobs {
		cost = ui.Tile{Label: cost.Label, Value: format.None, Hint: "Nothing here has a price", Href: flagged(reports.FlagUnpriced)}
	}
	unpriced := ui.CountTile("Unpriced", now.Unpriced, before.Unpriced, "On a runner with no price, so no cost", flagged(reports.FlagUnpriced))
	if now.Unpriced > 0 {
		unpriced.Tone = ui.Warn
		unpriced.Hint = "Left out of the cost until an admin sets a price"
	}
	savings := flagged(reports.FlagRouted)
	if filter.Job == "" && now.Jobs > 0 {
		savings = t.listing(reports.ByJob, t.reportLink(filter)).SortedBy(orderBySaving).String() + "#by-job"
	}

	return []ui.Tile{
		ui.CountTile("Jobs", now.Jobs, before.Jobs, "Ran, or placed and not yet reported", jobs()),
		cost,
		ui.MoneyTile("Saved", now.Saved, before.Saved, "Against each job's default, after routing jobs", savings),
		ui.CountTile("Routed", now.Routed, before.Routed, "Moved off their default runner", flagged(reports.FlagRouted)),
		ui.MoneyTile("Routing cost", now.Overhead, before.Overhead, "The jobs that ask AutoPilot", flagged(reports.FlagRoutingJob)),
		{Label: "Billed minutes", Value: billedMinutes(stats.Billed), Hint: "Of the jobs that cost something", Href: jobs("order", "cost")},
		{
			Label: "Failure rate",
			Value: failureRate(stats),
			Hint:  format.Count(stats.Failed) + " of " + format.Count(stats.Finished) + " that passed or failed",
			Href:  t.failuresLink(filter).String(),
		},
		spreadTile("Median run", stats.Run, jobs()),
		spreadTile("Median wait", stats.Wait, jobs()),
		unpriced,
	}
}

func spreadTile(label string, spread reports.Spread, href string) ui.Tile {
	if spread.Count == 0 {
		return ui.Tile{Label: label, Value: format.None, Hint: "Not known for any job", Href: href}
	}
	return ui.Tile{Label: label, Value: format.Duration(spread.Median), Hint: "95% within " + format.Duration(spread.P95), Href: href}
}

// billedMinutes keeps a decimal where it matters, since some providers bill by the second.
func billedMinutes(billed time.Duration) string {
	minutes := billed.Minutes()
	switch {
	case minutes >= 100:
		return format.Count(int64(math.Round(minutes)))
	case minutes > 0 && minutes < 0.05:
		return "<0.1"
	default:
		return format.Number(math.Round(minutes*10) / 10)
	}
}

func failureRate(stats reports.Stats) string {
	if rate, known := stats.FailureRate(); known {
		return format.Percent(rate)
	}
	return format.None
}
