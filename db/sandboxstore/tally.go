package sandboxstore

import (
	"context"
	"regexp"
	"sort"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

// sumOf sums each of a list of columns. The cast is for PostgreSQL, whose sums are decimals.
func sumOf(columns string) string {
	return regexp.MustCompile(`\w+`).ReplaceAllString(columns, "CAST(SUM($0) AS BIGINT)")
}

var (
	totalsFromSums = "SELECT provider, " + sumOf(totalColumns) + ` FROM sandbox_sums
		WHERE org_id = ? AND width_ms = ? AND starts_at >= ? AND starts_at < ? AND ? IN ('', provider) GROUP BY provider`
	totalsFromRows = "SELECT s.provider, COUNT(*), " + sumOf("run_ms, cost, saved") + `,
		COUNT(*) FILTER (WHERE routed_from <> ''),
		COUNT(*) FILTER (WHERE stopped_at IS NULL AND expires_at IS NULL),
		COUNT(*) FILTER (WHERE hourly IS NULL),
		COUNT(*) FILTER (WHERE stopped_at IS NULL AND expires_at IS NOT NULL)`
)

func (s *Store) Tally(ctx context.Context, selection sandbox.Selection, buckets []domain.Period, rankings ...*sandbox.Ranking) ([]map[string]sandbox.Totals, error) {
	totals := make([]map[string]sandbox.Totals, len(buckets))
	err := s.report(ctx, selection, func(selected *scope) (err error) {
		for i, bucket := range buckets {
			if totals[i], err = selected.finalTotals(ctx, db.SpanOf(bucket)); err != nil {
				return err
			}
		}
		ranker := newRanker(selected, rankings)
		err = selected.eachGrowing(ctx, func(r record) error {
			current := r.TotalsAt(selection.Now)
			byProvider := totals[sort.Search(len(buckets), func(i int) bool { return buckets[i].To.After(r.StartedAt) })]
			byProvider[r.Provider] = byProvider[r.Provider].Plus(current).Plus(r.FinalTotals().Negated())
			ranker.addGrowing(r, current.Figures)
			return nil
		})
		if err != nil || len(rankings) == 0 {
			return err
		}
		return ranker.finish(ctx)
	})
	return totals, err
}

// finalTotals sums, by provider, the final totals of the sandboxes that started in a span.
func (s *scope) finalTotals(ctx context.Context, within db.Span) (map[string]sandbox.Totals, error) {
	totals := map[string]sandbox.Totals{}
	scan := func(rows *sqlx.Rows) error {
		var provider string
		var t sandbox.Totals
		err := rows.Scan(&provider, &t.Sandboxes, &t.RunMS, &t.Cost, &t.Saved, &t.Routed, &t.Running, &t.Unpriced, &t.Expired)
		totals[provider] = totals[provider].Plus(t)
		return err
	}
	widths := providerWidths
	if s.Filter != (sandbox.Filter{Provider: s.Filter.Provider}) {
		widths = nil // the sums know no other filter
	}
	for _, part := range within.Cover(widths...) {
		query := totalsFromSums
		args := []any{s.OrgID, part.Width, part.From, part.To, s.Filter.Provider}
		if part.Width == 0 {
			query, args = s.rows(part)
			query = totalsFromRows + query + "GROUP BY s.provider"
		}
		if err := s.Each(ctx, scan, query, args...); err != nil {
			return nil, err
		}
	}
	return totals, nil
}
