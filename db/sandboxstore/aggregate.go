package sandboxstore

import (
	"context"
	"regexp"
	"sort"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

// sumOf sums each of a list of columns. The cast is for PostgreSQL, whose sums are decimals.
func sumOf(columns string) string {
	return regexp.MustCompile(`\w+`).ReplaceAllString(columns, "CAST(SUM($0) AS BIGINT) AS $0")
}

var (
	totalsFromSums = "SELECT provider, " + sumOf(totalColumns) + ` FROM sandbox_sums
		WHERE org_id = ? AND width_ms = ? AND starts_at >= ? AND starts_at < ? AND ? IN ('', provider) GROUP BY provider`
	totalsFromRows = "SELECT s.provider, COUNT(*) AS sandboxes, " + sumOf("run_ms, cost, saved") + `,
		COUNT(*) FILTER (WHERE routed_from <> '') AS routed,
		COUNT(*) FILTER (WHERE stopped_at IS NULL AND expires_at IS NULL) AS running,
		COUNT(*) FILTER (WHERE hourly IS NULL) AS unpriced,
		COUNT(*) FILTER (WHERE stopped_at IS NULL AND expires_at IS NOT NULL) AS expired`
)

func (s *Store) Aggregate(ctx context.Context, query sandbox.ReportQuery, buckets []domain.Period, rankings ...*sandbox.Ranking) ([]map[string]sandbox.Totals, error) {
	totals := make([]map[string]sandbox.Totals, len(buckets))
	err := s.report(ctx, query, func(selected *scope) (err error) {
		for i, bucket := range buckets {
			if totals[i], err = selected.finalTotals(ctx, db.SpanOf(bucket)); err != nil {
				return err
			}
		}
		tagRanker := newTagRanker(selected, rankings)
		err = selected.eachGrowing(ctx, func(r record) error {
			current := r.TotalsAt(query.Now)
			byProvider := totals[sort.Search(len(buckets), func(i int) bool { return buckets[i].To.After(r.StartedAt) })]
			byProvider[r.Provider] = byProvider[r.Provider].Add(current).Add(r.FinalTotals().Neg())
			tagRanker.addGrowing(r, current.Usage)
			return nil
		})
		if err != nil || len(rankings) == 0 {
			return err
		}
		return tagRanker.finish(ctx)
	})
	return totals, err
}

// finalTotals sums, by provider, the final totals of the sandboxes that started in a span.
func (s *scope) finalTotals(ctx context.Context, within db.Span) (map[string]sandbox.Totals, error) {
	totals := map[string]sandbox.Totals{}
	add := func(row providerRollupRow) error {
		totals[row.Provider] = totals[row.Provider].Add(row.totals())
		return nil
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
		if err := db.Each(ctx, s, "sum sandboxes by provider", add, query, args...); err != nil {
			return nil, err
		}
	}
	return totals, nil
}
