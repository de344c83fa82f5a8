package sandboxstore

import (
	"context"
	"fmt"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

func (s *Store) History(ctx context.Context, query sandbox.ReportQuery, page sandbox.HistoryPage) ([]sandbox.Sandbox, error) {
	selected, err := newScope(ctx, s.db, query)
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
	rows, err := db.Select[sandboxRow](ctx, s.db, "list history", selectSandboxes+clauses+order, args...)
	return domain.Map(rows, func(row sandboxRow) sandbox.Sandbox { return row.record().Sandbox }), err
}

func (s *Store) EachSizedRun(ctx context.Context, query sandbox.ReportQuery, visit func(sandbox.Size, sandbox.Totals) error) error {
	return s.report(ctx, query, func(selected *scope) error {
		selected.and("NOT s.unsized AND s.vcpus > 0")
		if err := selected.eachGrowing(ctx, func(r record) error { return visit(r.Size, r.TotalsAt(query.Now)) }); err != nil {
			return err
		}
		clauses, args := selected.finalOnly().rows(selected.whole())
		return db.Each(ctx, selected, "list sized sandboxes", func(row sandboxRow) error {
			totals := sandbox.Totals{Usage: sandbox.Usage{Sandboxes: 1, RunMS: row.RunMS, Cost: row.Cost}}
			if row.Hourly == nil {
				totals.Unpriced = 1
			}
			return visit(sandbox.SizeOf(pricing.Shape{VCPUs: row.VCPUs, MemoryMiB: row.MemoryMiB}), totals)
		}, "SELECT s.vcpus, s.memory_mib, s.run_ms, s.cost, s.hourly"+clauses, args...)
	})
}

func (s *Store) HasSandboxes(ctx context.Context, orgID string) (bool, error) {
	return db.Get[bool](ctx, s.db, "check for sandboxes", `SELECT EXISTS (SELECT 1 FROM sandbox_sums WHERE org_id = ?)`, orgID)
}
