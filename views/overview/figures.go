package overview

import (
	"fmt"
	"math"
	"strings"
	"time"

	"autopilot/domain/ci/reports"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// fullPace is how much history a forecast needs before it has seen both weekdays and a weekend.
const fullPace = 7 * 24 * time.Hour

// rounded writes an amount for a sentence or a forecast, where the cents of a large one would only be noise.
func rounded(amount pricing.Money) string {
	if amount < 100*pricing.Dollar {
		return format.Money(amount)
	}
	return "$" + format.Count(int64(math.Round(amount.Dollars())))
}

func (v View) monthName() string {
	return v.Month.From.Month().String()
}

func (v View) lastMonthName() string {
	return v.Compared.From.Month().String()
}

func isWhollyUnpriced(t spend.Totals) bool {
	return t.Count() > 0 && t.Unpriced() == t.Count()
}

func (v View) headline() string {
	switch {
	case v.ThisMonth.Count() == 0:
		return "Nothing has run in " + v.monthName() + " yet."
	case isWhollyUnpriced(v.ThisMonth):
		return "Nothing that ran in " + v.monthName() + " has a price yet, so its cost is not known."
	default:
		return fmt.Sprintf("%s has cost %s so far, and is heading for about %s.", v.monthName(), rounded(v.ThisMonth.Cost()), rounded(v.Forecast()))
	}
}

// comparison sets the month against the same stretch of the last, for as much as was recorded in both.
func (v View) comparison() string {
	product := v.Comparable()
	if product == "" {
		return "There is no whole month to compare it with yet."
	}

	subject := "Spend so far is"
	if product != spend.All {
		subject = map[spend.Product]string{spend.Sandboxes: "Sandbox spend is", spend.CI: "CI spend is"}[product]
	}
	stretch := "by this point in " + v.lastMonthName()
	if v.Compared.To.Equal(v.Month.From) {
		stretch = "in all of " + v.lastMonthName()
	}

	now := v.ThisMonth.Of(product)
	before := v.SameStretch.Of(product).Cost()
	change := ui.Share(now.Cost()-before, before)
	switch {
	case before == 0 || now.Cost() == 0:
		return v.lastMonthName() + " cost " + rounded(v.LastMonth.Cost()) + "."
	case math.Abs(change) < 0.005:
		return subject + " about the same as " + stretch + "."
	case change > 0:
		return subject + " " + format.Percent(change) + " more than " + stretch + "."
	default:
		return subject + " " + format.Percent(-change) + " less than " + stretch + "."
	}
}

func (v View) tiles() []ui.Tile {
	last := v.recentTile()
	if v.Uses(spend.Sandboxes) {
		last = v.rightNowTile()
	}
	return []ui.Tile{v.spentTile(), v.forecastTile(), last, v.savedTile()}
}

func without(unpriced int64) string {
	if unpriced == 0 {
		return ""
	}
	return ", without " + format.Count(unpriced) + " unpriced"
}

func unpricedTile(label, href string) ui.Tile {
	return ui.Tile{Label: label, Value: "Unpriced", Hint: "Nothing here has a price", Tone: ui.Warn, Href: href}
}

func (v View) spentTile() ui.Tile {
	const label = "This month"
	if isWhollyUnpriced(v.ThisMonth) {
		return unpricedTile(label, v.rowsOf(monthLink))
	}
	var previous pricing.Money
	if v.Comparable() == spend.All {
		previous = v.SameStretch.Cost()
	}
	return ui.MoneyTile(label, v.ThisMonth.Cost(), previous, "Accrued so far"+without(v.ThisMonth.Unpriced()), v.rowsOf(monthLink))
}

func (v View) forecastTile() ui.Tile {
	href := v.rowsOf(func(product spend.Product) ui.Link { return productLink(product).With("range", last7Days) })
	if isWhollyUnpriced(v.ThisMonth) {
		return unpricedTile("Forecast", href)
	}

	tile := ui.Tile{Label: "Forecast", Value: rounded(v.Forecast()), Hint: "At the pace of the last 7 days", Href: href}
	for _, p := range v.Products {
		if v.Now.Sub(p.Since) < fullPace {
			tile.Hint = "Rough: from less than a week of use"
		}
	}
	if v.Comparable() == spend.All {
		tile.Hint += "; " + v.lastMonthName() + " cost " + rounded(v.LastMonth.Cost())
	}
	return tile
}

func (v View) rightNowTile() ui.Tile {
	const label = "Right now"
	total := v.RightNow.Total
	href := runningLink().String()
	if total.Count > 0 && total.Unpriced == total.Count {
		return unpricedTile(label, href)
	}
	hint := format.Plural(total.Count, "sandbox", "sandboxes") + " running" + without(total.Unpriced)
	return ui.Tile{Label: label, Value: format.Money(total.Cost) + " an hour", Hint: hint, Href: href}
}

// recentTile stands in for rightNowTile where there is only CI, whose cost is known once a job has ended.
func (v View) recentTile() ui.Tile {
	const label = "Last 30 days"
	if isWhollyUnpriced(v.Recent.Totals) {
		return unpricedTile(label, jobsLink(reports.FlagUnpriced).String())
	}
	hint := format.Plural(v.Recent.CI.Jobs, "job", "jobs") + without(v.Recent.Unpriced())
	return ui.MoneyTile(label, v.Recent.Cost(), 0, hint, citab.OverviewPath)
}

func upTo(t spend.Totals) string {
	if t.Sandboxes.SavingCeilings > 0 {
		return "up to "
	}
	return ""
}

func (v View) savedTile() ui.Tile {
	hint := "By routing"
	if v.AllTime.Saved() != v.ThisMonth.Saved() {
		hint += "; " + upTo(v.AllTime) + rounded(v.AllTime.Saved()) + " so far in all"
	}
	tile := ui.MoneyTile("Saved this month", v.ThisMonth.Saved(), 0, hint, v.rowsOf(savedLink))
	tile.Value = upTo(v.ThisMonth) + tile.Value
	return tile
}

// caveat is something that the month's cost leaves out or assumes.
type caveat struct {
	text string
	link ui.Link
}

func (v View) caveats() (caveats []caveat) {
	add := func(count int64, noun, rest string, link ui.Link) {
		if count > 0 {
			text := strings.TrimSpace(format.Plural(count, noun, noun+"s") + " " + rest)
			caveats = append(caveats, caveat{text: text, link: link.With("range", thisMonth)})
		}
	}
	runs := v.ThisMonth.Sandboxes
	add(runs.AllUnpriced(), "unpriced run", "left out", runsLink("unpriced", "true"))
	add(v.ThisMonth.CI.Unpriced, "unpriced job", "left out", jobsLink(reports.FlagUnpriced))
	add(runs.Capped, "run", "capped at 24 hours", runsLink("capped", "true"))
	add(runs.DefaultSize, "run", "at a default size", runsLink("default_size", "true"))
	add(runs.CostCeilings, "run", "at a fully busy CPU", productLink(spend.Sandboxes))
	add(v.ThisMonth.CI.Estimated, "job", "at an estimate", jobsLink(reports.FlagEstimated))
	return caveats
}
