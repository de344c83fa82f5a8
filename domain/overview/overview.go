// Package overview draws conclusions from an organization's spend: how the month is going, who is spending right now, and
// what is most worth doing next. It stores nothing.
package overview

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/billing/statements"
	"autopilot/domain/budget"
	"autopilot/domain/ci"
	"autopilot/domain/monitor"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// recentDays is the length of the chart, and of the stretch that actions are judged by. It is the reports' default range.
const recentDays = 30

// Service reads the parts of the Overview from the other services.
type Service struct {
	Statements *statements.Service
	Spend      *spend.View
	Sandboxes  *sandbox.Service
	CI         ci.Services
	Budgets    *budget.Service
	Alerts     *alert.Service
	Forgotten  *monitor.ForgottenFinder
}

// Summary is the part of the Overview that is quick to read, however much is stored.
type Summary struct {
	Now   time.Time // in the organization's zone
	Month domain.Period
	// Products are those that have ever been used. With none, the fields below are zero.
	Products []ProductSummary

	ThisMonth spend.Totals
	LastMonth spend.Totals
	// SameStretch is as much of last month as has passed of this one, and Compared is its period.
	SameStretch spend.Totals
	Compared    domain.Period
	AllTime     spend.Totals

	Recent   spend.Report
	RightNow RightNow
	// Repositories are the most expensive of the Recent period.
	Repositories []Spender
}

// ProductSummary is what differs between the products.
type ProductSummary struct {
	Product  spend.Product
	Since    time.Time // its first run or job
	Forecast pricing.Money
}

// Uses reports whether a product has ever been used.
func (s Summary) Uses(product spend.Product) bool {
	for _, p := range s.Products {
		if p.Product == product {
			return true
		}
	}
	return false
}

// Forecast returns what the month will have cost by its end.
func (s Summary) Forecast() (sum pricing.Money) {
	for _, p := range s.Products {
		sum += p.Forecast
	}
	return sum
}

// IsComparable reports whether a product has been recorded since last month's first day. Against a month that was recorded
// only in part, any spend would look like growth.
func (s Summary) IsComparable(p ProductSummary) bool {
	return p.Since.Before(domain.DayOffset(s.Compared.From, 1))
}

// Comparable returns what can be compared with last month: All, one of two products, or "" for nothing.
func (s Summary) Comparable() spend.Product {
	var products []spend.Product
	for _, p := range s.Products {
		if s.IsComparable(p) {
			products = append(products, p.Product)
		}
	}
	switch len(products) {
	case 0:
		return ""
	case len(s.Products):
		return spend.All
	default:
		return products[0]
	}
}

// Summary returns how the month is going.
func (s *Service) Summary(ctx context.Context, caller account.Caller) (summary Summary, err error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return summary, err
	}
	err = s.Spend.Read(ctx, caller.Org.ID, func(r *spend.Reader) error {
		summary.Now = r.Now.In(caller.Org.Zone)
		summary.Month = budget.Month.Around(summary.Now)
		summary.Compared = summary.Month.ComparedWith(summary.Now)
		if err := summary.readProducts(ctx, r); err != nil || len(summary.Products) == 0 {
			return err
		}
		if err := summary.readTotals(ctx, r); err != nil {
			return err
		}
		return summary.readSpenders(ctx, r)
	})
	return summary, err
}

func (s *Summary) readProducts(ctx context.Context, r *spend.Reader) error {
	firstRun, err := r.FirstSpend(ctx, spend.Sandboxes)
	if err != nil {
		return err
	}
	firstJob, err := r.FirstSpend(ctx, spend.CI)
	if err != nil {
		return err
	}

	for _, p := range []ProductSummary{{Product: spend.Sandboxes, Since: firstRun}, {Product: spend.CI, Since: firstJob}} {
		if p.Since.IsZero() {
			continue
		}
		if p.Forecast, err = r.Forecast(ctx, spend.Scope{Product: p.Product}, s.Month); err != nil {
			return err
		}
		s.Products = append(s.Products, p)
	}
	return nil
}

func (s *Summary) readTotals(ctx context.Context, r *spend.Reader) (err error) {
	allTime := domain.Period{From: domain.MonthOffset(s.Now, 1-12*domain.MaxPeriodYears), To: s.Month.To}
	for totals, period := range map[*spend.Totals]domain.Period{
		&s.ThisMonth: s.Month, &s.LastMonth: s.Month.Previous(), &s.SameStretch: s.Compared, &s.AllTime: allTime,
	} {
		if *totals, err = r.Totals(ctx, period); err != nil {
			return err
		}
	}
	s.Recent, err = r.Breakdown(ctx, recent(s.Now))
	return err
}

func (s *Summary) readSpenders(ctx context.Context, r *spend.Reader) error {
	running, err := r.Running(ctx)
	if err != nil {
		return err
	}
	s.RightNow = NewRightNow(running)

	jobs, err := r.CIRows(ctx, s.Recent.Period)
	s.Repositories = topRepositories(jobs)
	return err
}

func recent(now time.Time) domain.Period {
	return domain.Period{From: domain.DayOffset(now, 1-recentDays), To: domain.DayOffset(now, 1)}
}
