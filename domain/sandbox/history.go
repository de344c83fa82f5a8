package sandbox

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Cursor is a sandbox's position in history, after which a page or a repricing continues.
type Cursor struct {
	StartedAt time.Time
	Key
}

// Cursor returns the sandbox's position in history.
func (s Sandbox) Cursor() Cursor {
	return Cursor{StartedAt: s.StartedAt, Key: s.Key}
}

// HistoryPage asks for one page of history.
type HistoryPage struct {
	After       *Cursor // nil for the first page
	Limit       int
	OldestFirst bool
}

// HistoryRow is a row of history.
type HistoryRow struct {
	Sandbox
	Estimate
}

// History returns a page of sandboxes, and the cursor of the next if there is one. It reads the request's limit, cursor and order.
func (s *Service) History(ctx context.Context, caller account.Caller, request ReportRequest) (rows []HistoryRow, next string, err error) {
	query, err := s.reportQuery(caller, request)
	if err != nil {
		return nil, "", err
	}
	page, err := parsePage(request)
	if err != nil {
		return nil, "", err
	}
	rows, after, err := s.page(ctx, query, page)
	if after != nil {
		next = domain.Cursor{UnixMilli: after.StartedAt.UnixMilli(), Keys: []string{after.Provider, after.ID}}.String()
	}
	return rows, next, err
}

// EachHistoryRow visits the request's whole history, newest first. It reads a page at a time, so a slow visit holds nothing up.
func (s *Service) EachHistoryRow(ctx context.Context, caller account.Caller, request ReportRequest, visit func(HistoryRow) error) error {
	query, err := s.reportQuery(caller, request)
	if err != nil {
		return err
	}
	for page := (HistoryPage{Limit: domain.MaxLimit}); ; {
		rows, after, err := s.page(ctx, query, page)
		for i := 0; err == nil && i < len(rows); i++ {
			err = visit(rows[i])
		}
		page.After = after
		if err != nil || after == nil {
			return err
		}
	}
}

func (s *Service) page(ctx context.Context, query ReportQuery, page HistoryPage) (rows []HistoryRow, after *Cursor, err error) {
	limit := page.Limit
	page.Limit++ // one more tells whether another page follows
	sandboxes, err := s.store.History(ctx, query, page)
	if len(sandboxes) > limit {
		sandboxes = sandboxes[:limit]
		after = new(sandboxes[limit-1].Cursor())
	}
	rows = make([]HistoryRow, len(sandboxes))
	for i, sandbox := range sandboxes {
		rows[i] = HistoryRow{Sandbox: sandbox, Estimate: sandbox.EstimateAt(query.Now)}
	}
	return rows, after, err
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
