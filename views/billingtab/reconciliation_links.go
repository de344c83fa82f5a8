package billingtab

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing/reconcile"
	"autopilot/domain/spend"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// billOnlyCauses have no runs or jobs behind their rows.
var billOnlyCauses = []reconcile.Cause{
	reconcile.Credits, reconcile.SelfHosted, reconcile.UnseenProvider, reconcile.UnseenRepositories, reconcile.UnseenResources, reconcile.UnseenDays,
	reconcile.Purged,
}

func (t Tab) billsAddress() string {
	return ui.Link{Path: BillsPath}.With("month", string(t.Month)).String()
}

// usageLink leads to an account's runs or jobs. It names instants, since the lists would read dates in the organization's zone.
func (t Tab) usageLink(a reconcile.Account, subject reconcile.Subject) ui.Link {
	period := t.Month.Period(time.UTC)
	if !subject.Day.IsZero() {
		period = domain.Period{From: subject.Day, To: domain.DayOffset(subject.Day, 1)}
	}
	link := ui.Link{Path: sandboxes.HistoryPath}
	if a.Product == spend.CI {
		link = ui.Link{Path: citab.JobsPath}.With("repository", subject.Repository)
	}
	return link.With("provider", a.Provider, "from", period.From.Format(time.RFC3339), "to", period.To.Format(time.RFC3339))
}

// usageList is a list of the runs or jobs behind a figure.
type usageList struct {
	text string
	link ui.Link
}

// usageLists returns one list for each product of an account.
func (t Tab) usageLists(a reconcile.Account, subject reconcile.Subject) (lists []usageList) {
	if a.Product == spend.Sandboxes || a.Product == spend.All {
		lists = append(lists, usageList{"Runs", t.usageLink(reconcile.Account{Provider: a.Provider, Product: spend.Sandboxes}, subject)})
	}
	if a.Product == spend.CI || a.Product == spend.All {
		lists = append(lists, usageList{"Jobs", t.usageLink(reconcile.Account{Provider: a.Provider, Product: spend.CI}, subject)})
	}
	return lists
}

func (t Tab) rowLists(a reconcile.Account, cause reconcile.Cause, row reconcile.Row) []usageList {
	if slices.Contains(billOnlyCauses, cause) {
		return nil
	}
	return t.usageLists(a, row.Subject)
}

// doubtLists returns what is missing from an estimate or assumed in it.
func (t Tab) doubtLists(a reconcile.Account, doubts reconcile.Doubts) (lists []usageList) {
	all := t.usageLink(a, reconcile.Subject{})
	add := func(count int64, text string, link ui.Link) {
		if count > 0 {
			lists = append(lists, usageList{format.Count(count) + " " + text, link})
		}
	}
	if a.Product == spend.CI {
		// A runner that could not be identified has no provider, and may be this one's.
		add(doubts.Unpriced, "with no price", all.With("provider", "", "unpriced", "true"))
		add(doubts.Unfinished, "with no reported end", all.With("estimated", "true"))
		return lists
	}
	add(doubts.Unpriced, "with no price", all.With("unpriced", "true"))
	add(doubts.Capped, "capped for lack of a stop", all.With("capped", "true"))
	add(doubts.DefaultSize, "at a default size", all.With("default_size", "true"))
	add(doubts.Unfinished, "still running", all.With("state", "running"))
	add(doubts.FullCPU, "taken to keep the CPU busy throughout", all)
	return lists
}

// repriceDate returns the date in the organization's zone that holds an instant, since the forms take only dates.
func (t Tab) repriceDate(since time.Time) string {
	return since.In(t.Now.Location()).Format(time.DateOnly)
}

// rateAddress leads to the provider's rate form, filled in with an offer.
func (t Tab) rateAddress(provider string, offer reconcile.RateOffer) string {
	link := ui.Link{Path: sandboxes.PricesPath}.With(
		"edit", provider, "discount_percent", format.Number(offer.DiscountPercent), "reprice_since", t.repriceDate(offer.Since))
	if price := offer.Price; price != nil {
		// Own prices replace these too, so they are carried over.
		for name, value := range map[string]float64{
			"billing_increment_ms": float64(price.BillingIncrementMS), "minimum_billed_ms": float64(price.MinimumBilledMS),
			"min_mib_per_vcpu": price.MinMiBPerVCPU, "max_vcpus": price.MaxVCPUs,
		} {
			if value != 0 {
				link = link.With(name, format.Number(value))
			}
		}
		link = link.With("usd_per_vcpu_hour", format.Number(*price.USDPerVCPUHour), "usd_per_gib_hour", format.Number(*price.USDPerGiBHour))
	}
	return link.String() + "#rate"
}

func (t Tab) runnerPriceAddress(offer reconcile.RunnerOffer) string {
	return citab.RunnerPriceLink(offer.Label, offer.Billed.Dollars(), t.repriceDate(t.Month.Start(time.UTC))).String() + "#own-runners"
}
