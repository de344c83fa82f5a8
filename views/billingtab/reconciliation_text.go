package billingtab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"autopilot/domain/billing/reconcile"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
	"autopilot/views/format"
	"autopilot/views/ui"
)

type causeText struct{ title, detail string }

var causeTexts = map[reconcile.Cause]causeText{
	reconcile.Discounts:            {"Discounts and included minutes", "The bill takes these off. The estimate does not."},
	reconcile.Credits:              {"Credits", "The bill's negative amounts."},
	reconcile.FreeMinutes:          {"Free minutes", "This report lists them at their price, though GitHub does not charge for them."},
	reconcile.SelfHosted:           {"Self-hosted runners", "GitHub's own charge for minutes on your runners."},
	reconcile.UnseenProvider:       {"Usage that AutoPilot never saw", "Nothing was reported from this provider in this month. Check its name, and what reports to AutoPilot."},
	reconcile.UnseenRepositories:   {"Repositories that AutoPilot never saw", "They reported no job on GitHub's runners in this month."},
	reconcile.UnseenResources:      {"Resources that no sandbox used", "AutoPilot saw no sandbox with a GPU here, so these may be for functions."},
	reconcile.UnseenDays:           {"Days that AutoPilot never saw", "The bill has usage on these days, and none was reported."},
	reconcile.UnbilledRepositories: {"Repositories that are not on the bill", "They may belong to another account on GitHub."},
	reconcile.UnbilledDays:         {"Days that are not on the bill", "AutoPilot saw usage on these days. The bill may cover only part of the month."},
	reconcile.Price:                {"A different price", "The bill's price is not the one that the estimate used."},
	reconcile.Minutes:              {"A different number of minutes", "GitHub counted more or fewer minutes than the jobs that AutoPilot saw."},
	reconcile.Purged:               {"No longer known", "Retention has purged the runs or jobs that would explain it. The estimate is still whole."},
	reconcile.Unexplained:          {"Unexplained", "The bill has too little detail to tell."},
}

var obstacleTexts = map[reconcile.Obstacle]string{
	reconcile.Repricing:      "its runs are being repriced. Come back when that has ended.",
	reconcile.InDoubt:        "part of the estimate is missing or assumed, so a rate would be a guess.",
	reconcile.NotEnded:       "the bill includes time that has not ended yet.",
	reconcile.NothingCharged: "one side charges nothing at all.",
	reconcile.OtherUsage:     "this report also holds functions and other usage that is not sandboxes, which a higher rate would hide.",
	reconcile.StartedLate:    "AutoPilot's first run came after the month began, so the total may hold usage that it never saw.",
	reconcile.Uneven:         "the days differ by different ratios, which points to usage and not to a price.",
	reconcile.MachinePriced:  "some runs have a machine price, which no discount changes.",
	reconcile.OldPrices:      "these runs were recorded at other prices than today's. Reprice them first.",
	reconcile.SeveralPrices:  "the bill is higher, and does not show which plan or GPU costs more.",
}

var accountProducts = map[spend.Product]string{spend.Sandboxes: "Sandboxes", spend.CI: "CI", spend.All: "Sandboxes and CI"}

func accountProduct(a reconcile.Account) string {
	return cmp.Or(accountProducts[a.Product], "Product not known")
}

// reconciliationSummary says how many bills agree, and how much nothing accounts for.
func reconciliationSummary(r reconcile.Report) string {
	var agreeing int
	var unexplained, unseen pricing.Money
	for _, c := range r.Providers {
		if c.Agrees() && !c.BilledUnknown {
			agreeing++
			continue
		}
		amount := c.Amount(reconcile.Unexplained) + c.Amount(reconcile.Purged)
		unexplained += amount.Abs() // one provider's excess does not explain another's shortfall
		for _, cause := range []reconcile.Cause{reconcile.UnseenProvider, reconcile.UnseenRepositories, reconcile.UnseenResources, reconcile.UnseenDays} {
			unseen += c.Amount(cause)
		}
	}

	if agreeing == len(r.Providers) {
		return "Every bill agrees with its estimate."
	}
	summary := fmt.Sprintf("Bills that agree with their estimate: %d of %d.", agreeing, len(r.Providers))
	if unseen > 0 {
		summary += " " + format.Money(unseen) + " was billed for usage that AutoPilot never saw."
	}
	if unexplained == 0 {
		return summary + " Every difference is explained below."
	}
	return summary + " " + format.Money(unexplained) + " is unexplained."
}

func comparisonVerdict(c reconcile.Comparison) string {
	subject := "The bill"
	if c.BilledUnknown {
		subject = "Before discounts, the bill"
	}
	if c.Agrees() {
		return subject + " agrees with the estimate."
	}

	difference, direction := c.Difference(), "more"
	if difference < 0 {
		difference, direction = -difference, "less"
	}
	largest := slices.MaxFunc(c.Parts, func(a, b reconcile.Part) int { return cmp.Compare(a.Amount.Abs(), b.Amount.Abs()) })
	return fmt.Sprintf("%s is %s %s than the estimate. Largest part: %s.", subject, format.Money(difference), direction, causeTexts[largest.Cause].title)
}

func comparisonScope(c reconcile.Comparison) string {
	if c.FirstDay.IsZero() {
		return accountProduct(c.Account) + ". The bill is a total for the month."
	}
	return fmt.Sprintf("%s. The bill lists %s to %s.", accountProduct(c.Account), format.Date(c.FirstDay, time.UTC), format.Date(c.LastDay, time.UTC))
}

func rateOfferText(offer reconcile.RateOffer) string {
	rate := "A discount of " + format.Number(offer.DiscountPercent) + "%"
	switch {
	case offer.Price != nil:
		rate = fmt.Sprintf("A price of $%s a vCPU-hour and $%s a GiB-hour", format.Number(*offer.Price.USDPerVCPUHour), format.Number(*offer.Price.USDPerGiBHour))
	case offer.DiscountPercent == 0:
		rate = "No discount at all"
	}
	if offer.Days == 0 {
		return rate + " would close the gap."
	}
	return rate + " would close the gap on the " + format.Plural(offer.Days, "day", "days") + " that both saw."
}

func partRowTitle(row reconcile.Row) string {
	day := ""
	if !row.Day.IsZero() {
		day = format.Date(row.Day, time.UTC)
	}
	words := slices.DeleteFunc([]string{day, row.Repository, row.Item}, func(word string) bool { return word == "" })
	return cmp.Or(strings.Join(words, " · "), "The whole month")
}

// comparisonFigures returns the headline figures of a card.
func comparisonFigures(c reconcile.Comparison) []ui.Tile {
	figure := func(label string, amount pricing.Money, hint string) ui.Tile {
		return ui.Tile{Label: label, Value: format.Money(amount), Exact: amount.String(), Hint: hint}
	}
	billed := figure("Billed", c.Billed, "")
	difference := figure("Difference", c.Difference(), "Billed less estimated")
	if c.BilledUnknown {
		billed = ui.Tile{Label: "Billed", Value: "Not known", Hint: "This report has no amounts"}
		difference.Hint = "Before discounts"
	}
	return []ui.Tile{figure("Gross", c.Gross, "Before discounts"), billed, figure("Estimated", c.Estimated, ""), difference}
}
