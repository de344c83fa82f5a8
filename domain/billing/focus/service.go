// Package focus exports cost with the columns of FOCUS, the FinOps Foundation's format.
package focus

import (
	"context"
	"slices"
	"sync"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/reports"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// Service works out the rows of the export.
type Service struct {
	Spend  *spend.View
	Prices *pricing.Service
	Now    domain.Clock

	// exporting lets one export read at a time. Spend allows few reads at once, and budgets and pages need one too.
	exporting sync.Mutex
}

// Query says what to export.
type Query struct {
	Period domain.Period
	// TagKey splits the sandboxes' rows by its values, unless it is empty.
	TagKey string
}

// Resolve reads a request's period as the spend report does.
func (s *Service) Resolve(caller account.Caller, period domain.PeriodQuery, tagKey string) (query Query, err error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return query, err
	}
	query.TagKey = tagKey
	query.Period, err = period.Resolve(caller.Org.Zone, s.Now())
	return query, err
}

// Summary is what an export adds up to.
type Summary struct {
	// Totals count the unpriced runs and jobs too, which the rows leave out.
	spend.Totals
	// Tagged is the part of the sandboxes that has the query's tag key.
	Tagged sandbox.Usage
}

// Summarize returns what a query's rows add up to, without reading them.
func (s *Service) Summarize(ctx context.Context, caller account.Caller, query Query) (summary Summary, err error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return summary, err
	}
	err = s.Spend.Read(ctx, caller.Org.ID, func(r *spend.Reader) (err error) {
		if err := requireWhole(ctx, r, query.Period); err != nil {
			return err
		}
		if summary.Totals, err = r.Totals(ctx, query.Period); err != nil || query.TagKey == "" {
			return err
		}
		summary.Tagged, err = r.Sandboxes(query.Period, sandbox.Filter{}).Tagged(ctx, query.TagKey)
		return err
	})
	return summary, err
}

// Export visits a query's rows, oldest first, and returns how many runs and jobs it left out for having no price.
// It holds one day's sandbox rows at a time. A snapshot of the database is open throughout, so visit must not wait on a client.
func (s *Service) Export(ctx context.Context, caller account.Caller, query Query, visit func(Row) error) (unpriced int64, err error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return 0, err
	}
	book := s.Prices.CurrentBook(ctx)
	days := chargePeriods(query.Period)

	s.exporting.Lock()
	defer s.exporting.Unlock()
	err = s.Spend.Read(ctx, caller.Org.ID, func(r *spend.Reader) error {
		if err := requireWhole(ctx, r, query.Period); err != nil {
			return err
		}
		jobs, err := readJobs(ctx, r, book, query.Period, days)
		if err != nil {
			return err
		}
		// A run can last for several days, so the days' counts cannot be added up.
		byProvider, err := r.SandboxesByProvider(ctx, query.Period)
		if err != nil {
			return err
		}
		unpriced = jobs.unpriced
		for _, totals := range byProvider {
			unpriced += totals.AllUnpriced()
		}

		for i, day := range days {
			lines, err := r.Sandboxes(day, sandbox.Filter{}).Lines(ctx, query.TagKey)
			if err != nil {
				return err
			}
			rows := append(sandboxRows(book, day, query.TagKey, lines), jobs.rowsOf(i)...)
			slices.SortFunc(rows, compareRows)
			for _, row := range rows {
				if err := visit(row); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return unpriced, err
}

// requireWhole refuses a period that begins in either product's purged time, whose totals know no machine or runner.
func requireWhole(ctx context.Context, r *spend.Reader, period domain.Period) error {
	sandboxes, err := r.Horizon(ctx)
	if err != nil {
		return err
	}
	return r.CI(ctx, func(ci reports.Reader) error {
		jobs, err := ci.Horizon(ctx)
		if err != nil {
			return err
		}
		return domain.Horizon{Time: domain.Later(sandboxes.Time, jobs.Time)}.Require(period, "The details that a FOCUS export needs")
	})
}
