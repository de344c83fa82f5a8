// Package reconcile explains how providers' bills differ from AutoPilot's estimates.
//
// Compare does the work, as a pure function of a month's bill lines and usage. Service only gathers those.
package reconcile

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
	"autopilot/domain/ci"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// Service compares bills with estimates.
type Service struct {
	Bills     *bills.Service
	Spend     *spend.View
	Sandboxes *sandbox.Service
	CI        ci.Services
	Now       domain.Clock
}

// Month compares a month's bills with its estimates. With no month, it takes the last that has ended.
func (s *Service) Month(ctx context.Context, caller account.Caller, monthText string) (Report, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return Report{}, err
	}
	month := billing.MonthOf(s.Now().In(caller.Org.Zone)).Add(-1)
	if monthText != "" {
		var problems domain.FieldErrors
		if month = billing.ParseMonth("month", monthText, &problems); len(problems) > 0 {
			return Report{}, problems.Err()
		}
	}

	resolved, err := s.CI.Settings.Resolve(ctx, caller, settings.Level{})
	if err != nil {
		return Report{}, err
	}
	in, err := s.load(ctx, caller, month, resolved.Catalog)
	if err != nil {
		return Report{}, err
	}

	report := Compare(in)
	report.Names = displayNames(in.Prices, resolved.Catalog)
	for _, c := range report.Providers {
		if c.Rate == nil {
			continue
		}
		if c.Rate.Since, err = s.firstStart(ctx, caller, c.Provider, c.Rate.Since); err != nil {
			return Report{}, err
		}
	}
	return report, nil
}

func (s *Service) load(ctx context.Context, caller account.Caller, month billing.Month, catalog *runners.Catalog) (in Input, err error) {
	in = Input{Month: month, Now: s.Now(), Doubts: map[Account]Doubts{}, Repricing: map[string]bool{}, Purged: map[spend.Product]bool{}}
	if in.Prices, err = s.Sandboxes.Prices(ctx, caller); err != nil {
		return in, err
	}
	repricings, err := s.Sandboxes.Repricings(ctx, caller)
	if err != nil {
		return in, err
	}
	for _, r := range repricings {
		in.Repricing[r.Provider] = true
	}

	sums := lineSums{}
	err = s.Bills.EachLine(ctx, caller, month, func(line bills.Line) error {
		line.WorkflowPath = ""
		sums.add(line)
		return nil
	})
	if err != nil {
		return in, err
	}
	in.Lines = slices.Collect(maps.Values(sums))
	in.resolveProviders(displayNames(in.Prices, catalog))

	err = s.Spend.Read(ctx, caller.Org.ID, func(r *spend.Reader) error {
		if err := in.readSandboxes(ctx, r); err != nil {
			return err
		}
		return in.readCI(ctx, r, catalog)
	})
	return in, err
}

// firstStart returns the start of the earliest run that a provider had going at a time, or that time if it had none.
// A repricing picks runs by their start, so it must reach back this far to change all that accrued after the time.
func (s *Service) firstStart(ctx context.Context, caller account.Caller, provider string, at time.Time) (time.Time, error) {
	request := sandbox.ReportRequest{
		Period: domain.PeriodQuery{From: at.Format(time.RFC3339), To: at.Add(time.Second).Format(time.RFC3339)},
		Params: url.Values{"provider": {provider}, "basis": {string(sandbox.BasisAccrued)}},
	}
	first := at
	err := s.Sandboxes.EachHistoryRow(ctx, caller, request, func(row sandbox.HistoryRow) error {
		if row.StartedAt.Before(first) {
			first = row.StartedAt
		}
		return nil
	})
	return first, err
}

func displayNames(prices sandbox.Prices, catalog *runners.Catalog) map[string]string {
	names := map[string]string{}
	for _, provider := range catalog.Providers {
		names[provider.Name] = provider.DisplayName
	}
	for _, provider := range prices.Providers() {
		names[provider] = prices.For(provider).DisplayName
	}
	return names
}
