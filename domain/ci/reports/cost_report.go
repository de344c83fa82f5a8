package reports

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// Row is a group and what its jobs add up to.
type Row struct {
	Group
	routing.Totals
	Stats Stats
}

// TrendPoint is how the jobs of one bucket of time went.
type TrendPoint struct {
	Start time.Time
	Stats Stats
}

// Report is what a period's jobs cost. Each list has the most expensive row first, and its rows' Totals add up to the report's.
type Report struct {
	Period       domain.Period
	Filter       Filter
	Totals       routing.Totals
	Stats        Stats
	ByProvider   []Row
	ByRepository []Row
	ByWorkflow   []Row
	ByJob        []Row
	Series       []pricing.Point
	Trend        []TrendPoint

	// Purged is zero unless the period begins in purged time. ByRepository, ByWorkflow and ByJob then cover only the time since.
	// The rest is whole, but has no percentiles where it takes in purged time.
	Purged domain.Horizon
}

// Report returns what a period's jobs cost and saved.
func (s *Service) Report(ctx context.Context, caller account.Caller, query Query) (Report, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (report Report, err error) {
		if report.Period, report.Filter, err = query.Resolve(ctx, r, caller.Org.Zone, s.now()); err != nil {
			return report, err
		}
		purged, err := readPurged(ctx, r, report.Period, report.Filter)
		if err != nil {
			return report, err
		}
		charges, err := purged.keptCharges(ctx, r, report.Filter)
		if err != nil {
			return report, err
		}
		t, err := newTally(charges, report.Period, report.Filter)
		if err != nil {
			return report, err
		}

		for _, all := range t.rows(func(Group) Group { return Group{} }) {
			report.Totals = all.Totals
			report.Stats = all.Stats
		}
		report.ByProvider = t.rows(func(g Group) Group { return Group{Provider: g.Provider} })
		report.ByRepository = t.rows(func(g Group) Group { return Group{Repository: g.Repository} })
		report.ByWorkflow = t.rows(Group.OfWorkflow)
		report.ByJob = t.rows(Group.OfJob)
		report.Series = t.series
		report.Trend = t.trend
		purged.addTo(&report)
		return report, nil
	})
}

// PreviousTotals returns the totals that a report is compared with: those of the earlier period, under the same filter.
// They are zero if a purge has left too little to sum.
func (s *Service) PreviousTotals(ctx context.Context, caller account.Caller, report Report) (routing.Totals, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (routing.Totals, error) {
		totals, err := r.Totals(ctx, report.Period.ComparedWith(s.now()), report.Filter)
		if domain.IsPurged(err) {
			return routing.Totals{}, nil
		}
		return totals, err
	})
}

// HasJobs reports whether any job has ever been placed or reported.
func (s *Service) HasJobs(ctx context.Context, caller account.Caller) (bool, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (bool, error) { return r.HasJobs(ctx) })
}
