package sandbox

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

// Cursor is a run's position in history, after which a page or a repricing continues.
// No two runs of one sandbox start at the same time.
type Cursor struct {
	StartedAt time.Time
	Key
}

// Cursor returns the run's position in history.
func (r Run) Cursor() Cursor {
	return Cursor{StartedAt: r.StartedAt, Key: r.Key}
}

// HistoryPage asks for one page of history.
type HistoryPage struct {
	After       *Cursor // nil for the first page
	Limit       int
	OldestFirst bool
}

// HistoryRow is one run, with its figures as of the report.
type HistoryRow struct {
	Run
	Estimate
	// InPeriod is what the run adds to the report's totals.
	InPeriod Totals
	// UncappedCost is what a capped run would cost without the cap, and nil for any other.
	UncappedCost *pricing.Money
	// UnpricedReason is zero if the run has a price.
	UnpricedReason UnpricedReason
}

// History returns a page of runs, and the cursor of the next if there is one. It reads the request's limit, cursor and order.
func (s *Service) History(ctx context.Context, caller account.Caller, request ReportRequest) (rows []HistoryRow, next string, err error) {
	history, err := s.newHistoryReader(ctx, caller, request)
	if err != nil {
		return nil, "", err
	}
	page, err := parsePage(request)
	if err != nil {
		return nil, "", err
	}
	rows, after, err := history.read(ctx, page)
	if after != nil {
		next = domain.Cursor{UnixMilli: after.StartedAt.UnixMilli(), Keys: []string{after.Provider, after.ID}}.String()
	}
	return rows, next, err
}

// EachHistoryRow visits the request's whole history, newest first. It reads a page at a time, so a slow visit holds nothing up.
// It refuses a period that begins in purged time, even one that a purge reaches midway.
func (s *Service) EachHistoryRow(ctx context.Context, caller account.Caller, request ReportRequest, visit func(HistoryRow) error) error {
	history, err := s.newHistoryReader(ctx, caller, request)
	if err != nil {
		return err
	}
	history.refusesPurged = true
	return history.each(ctx, visit)
}

type historyReader struct {
	store  ReportStore
	query  ReportQuery
	prices Prices

	refusesPurged bool
}

func (s *Service) newHistoryReader(ctx context.Context, caller account.Caller, request ReportRequest) (historyReader, error) {
	query, err := s.ResolveReport(caller, request)
	if err != nil {
		return historyReader{}, err
	}
	prices, err := s.Prices(ctx, caller)
	return historyReader{store: s.store, query: query, prices: prices}, err
}

func (h historyReader) each(ctx context.Context, visit func(HistoryRow) error) error {
	page := HistoryPage{Limit: domain.MaxLimit}
	for {
		rows, after, err := h.read(ctx, page)
		if err != nil {
			return err
		}
		if err := h.requireWhole(ctx); err != nil {
			return err
		}
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
		}
		if after == nil {
			return nil
		}
		page.After = after
	}
}

// requireWhole comes after a read, since the horizon moves before any run is deleted.
func (h historyReader) requireWhole(ctx context.Context) error {
	if !h.refusesPurged {
		return nil
	}
	horizon, err := h.store.Horizon(ctx, h.query.OrgID)
	if err != nil {
		return err
	}
	return horizon.Require(h.query.Period, "Single runs")
}

// read also returns the cursor of the next page, or nil if this is the last.
func (h historyReader) read(ctx context.Context, page HistoryPage) (rows []HistoryRow, after *Cursor, err error) {
	limit := page.Limit
	page.Limit++ // one more tells whether another page follows
	runs, err := h.store.History(ctx, h.query, page)
	if len(runs) > limit {
		runs = runs[:limit]
		after = new(runs[limit-1].Cursor())
	}
	return domain.Map(runs, h.row), after, err
}

func (h historyReader) row(run Run) HistoryRow {
	row := HistoryRow{
		Run:      run,
		Estimate: run.EstimateAt(h.query.Now),
		InPeriod: run.ChargeAt(h.query.Now).TotalsIn(h.query.Period, h.query.Basis),
	}
	if run.Terms == nil {
		row.UnpricedReason = h.prices.WhyUnpriced(run.Provider, run.Machine, run.EstimateAt(run.FinalAt()).Length, run.ActiveCPU)
	}
	if row.Capped {
		run.CapAt = time.Time{}
		row.UncappedCost = run.EstimateAt(h.query.Now).Cost
	}
	return row
}

func parsePage(request ReportRequest) (page HistoryPage, err error) {
	if page.Limit, err = domain.ParseLimit(request.Params.Get("limit")); err != nil {
		return page, err
	}
	cursor, err := domain.ParseCursor(request.Params.Get("cursor"), 2)
	if err != nil {
		return page, err
	}
	if cursor != nil {
		page.After = &Cursor{StartedAt: time.UnixMilli(cursor.UnixMilli), Key: Key{Provider: cursor.Keys[0], ID: cursor.Keys[1]}}
	}
	var problems domain.FieldErrors
	if order := request.Params.Get("order"); order != "" {
		page.OldestFirst = domain.ParseEnum("order", order, []string{"newest", "oldest"}, &problems) == "oldest"
	}
	return page, problems.Err()
}
