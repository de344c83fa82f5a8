package sandboxstore

import (
	"context"
	"fmt"
	"slices"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

// History reads the runs that started in the period through an index in order, and those carried into it, which are older, apart.
func (s *Store) History(ctx context.Context, query sandbox.ReportQuery, page sandbox.HistoryPage) (runs []sandbox.Run, err error) {
	if err := s.histories.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.histories.Release(1)
	err = s.db.ReadReport(ctx, func(tx db.Tx) (err error) {
		runs, err = runQuery{Querier: tx, ReportQuery: query}.history(ctx, page)
		return err
	})
	return runs, err
}

func (q runQuery) history(ctx context.Context, page sandbox.HistoryPage) ([]sandbox.Run, error) {
	parts := []fragment{q.pageOfStarted(page)}
	if carried := q.carriedIn(); carried != nil {
		parts = append(parts, pageOfCarried(carried, page))
	}
	if page.OldestFirst {
		slices.Reverse(parts)
	}

	var rows []storedRun
	for _, part := range parts {
		if len(rows) == page.Limit {
			break
		}
		part = part.then("LIMIT ?", page.Limit-len(rows))
		more, err := db.Select[storedRun](ctx, q, "list history", part.text, part.args...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return toRuns(rows)
}

func (q runQuery) pageOfStarted(page sandbox.HistoryPage) fragment {
	// The index is entered by the span's bound, so that has to move with the cursor.
	span := q.span()
	switch {
	case page.After == nil:
	case page.OldestFirst:
		span.From = max(span.From, page.After.StartedAt.UnixMilli())
	default:
		span.To = min(span.To, page.After.StartedAt.UnixMilli()+1)
	}
	source := q.startedIn(span)
	return source.selecting(runColumns).plus(afterCursor(source.ordered, page))
}

func pageOfCarried(sources []runSource, page sandbox.HistoryPage) fragment {
	return sql("SELECT * FROM (").plus(selectingFromAll(sources, runColumns)).then(") AS carried WHERE TRUE").plus(afterCursor("carried", page))
}

// afterCursor returns the page's condition and order, on a table that has the columns of a cursor.
func afterCursor(table string, page sandbox.HistoryPage) (clauses fragment) {
	beyond := "<"
	direction := "DESC"
	if page.OldestFirst {
		beyond = ">"
		direction = "ASC"
	}
	if after := page.After; after != nil {
		condition := fmt.Sprintf("AND (%[1]s.started_at, %[1]s.provider, %[1]s.sandbox_id) %[2]s (?, ?, ?)", table, beyond)
		clauses = sql(condition, after.StartedAt.UnixMilli(), after.Provider, after.ID)
	}
	return clauses.then(fmt.Sprintf("ORDER BY %[1]s.started_at %[2]s, %[1]s.provider %[2]s, %[1]s.sandbox_id %[2]s", table, direction))
}
