package sandboxstore

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"autopilot/domain/sandbox"
)

func (s *Store) History(ctx context.Context, selection sandbox.Selection, page sandbox.Page) (sandboxes []sandbox.Sandbox, err error) {
	selected, err := newScope(ctx, s.db.Conn, selection)
	if err != nil {
		return nil, err
	}
	beyond := "<"
	direction := "DESC"
	if page.OldestFirst {
		beyond = ">"
		direction = "ASC"
	}
	within := selected.whole()
	if after := page.After; after != nil {
		at := after.StartedAt.UnixMilli()
		selected.and(fmt.Sprintf("(%[1]s.started_at, %[1]s.provider, %[1]s.sandbox_id) %[2]s (?, ?, ?)", selected.ordered, beyond), at, after.Provider, after.ID)
		// The index is entered by the period's bound, so that has to move too.
		if page.OldestFirst {
			within.From = max(within.From, at)
		} else {
			within.To = min(within.To, at+1)
		}
	}
	clauses, args := selected.rows(within, page.Limit)
	order := fmt.Sprintf("ORDER BY %[1]s.started_at %[2]s, %[1]s.provider %[2]s, %[1]s.sandbox_id %[2]s LIMIT ?", selected.ordered, direction)
	err = s.db.Each(ctx, eachRecord(func(r record) error {
		sandboxes = append(sandboxes, r.Sandbox)
		return nil
	}), selectRecords+clauses+order, args...)
	return sandboxes, err
}

func (s *Store) EachSizedRun(ctx context.Context, selection sandbox.Selection, visit func(sandbox.Size, sandbox.Totals) error) error {
	return s.report(ctx, selection, func(selected *scope) error {
		selected.and("NOT s.unsized AND s.vcpus > 0")
		if err := selected.eachGrowing(ctx, func(r record) error { return visit(r.Size, r.TotalsAt(selection.Now)) }); err != nil {
			return err
		}
		var size sandbox.Size
		totals := sandbox.Totals{Figures: sandbox.Figures{Sandboxes: 1}}
		columns := []any{&size.VCPUs, &size.MemoryMiB, &totals.RunMS, (*int64)(&totals.Cost), &totals.Unpriced}
		clauses, args := selected.settled().rows(selected.whole())
		return selected.Each(ctx, func(rows *sqlx.Rows) error {
			if err := rows.Scan(columns...); err != nil {
				return err
			}
			return visit(sandbox.SizeOf(size.Shape), totals)
		}, "SELECT s.vcpus, s.memory_mib, s.run_ms, s.cost, CASE WHEN s.hourly IS NULL THEN 1 ELSE 0 END"+clauses, args...)
	})
}

func (s *Store) HasSandboxes(ctx context.Context, orgID string) (bool, error) {
	return s.db.Find(ctx, new(int), `SELECT 1 FROM sandbox_sums WHERE org_id = ? LIMIT 1`, orgID)
}
