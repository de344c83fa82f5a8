package sandboxstore

import (
	"context"
	"iter"

	"github.com/jmoiron/sqlx"

	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

var tagsFromSums = "SELECT tag_key, tag_value, pooled, " + sumOf(figureColumns) + ` FROM sandbox_tag_sums
	WHERE org_id = ? AND width_ms = ? AND starts_at >= ? AND starts_at < ? GROUP BY tag_key, tag_value, pooled`

// taggedRow is as much of a sandbox as reports by tag need. Its figures are the final ones.
type taggedRow struct {
	tags      sandbox.Tags
	lone      tagMask
	figures   sandbox.Figures
	settlesAt int64
}

const selectTagged = "SELECT s.tags, s.lone_tags, s.run_ms, s.cost, COALESCE(s.settles_at, 0)"

// eachTagged scans the rows of selectTagged, and any further columns into more.
func eachTagged(visit func(taggedRow) error, more ...any) func(*sqlx.Rows) error {
	row := taggedRow{figures: sandbox.Figures{Sandboxes: 1}}
	var tags string
	var cost int64
	columns := append([]any{&tags, (*int64)(&row.lone), &row.figures.RunMS, &cost, &row.settlesAt}, more...)
	return func(rows *sqlx.Rows) (err error) {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if row.tags, err = decodeTags(tags); err != nil {
			return err
		}
		row.figures.Cost = pricing.Money(cost)
		return visit(row)
	}
}

// loneRows yields a row for each lone tag, under key if that is not empty.
func (r taggedRow) loneRows(key string) iter.Seq[sandbox.TagRow] {
	return func(yield func(sandbox.TagRow) bool) {
		for i, tag := range r.tags {
			if r.lone.has(i) && (key == "" || key == tag.Key) && !yield(sandbox.TagRow{Tag: tag, Figures: r.figures}) {
				return
			}
		}
	}
}

// scansEveryRow reports whether the kept sums by tag are of no use, since they know no filter.
func (s *scope) scansEveryRow() bool {
	return s.Filter != sandbox.Filter{}
}

// addFinalTagSums adds the final figures of the scope's sandboxes to sums. Each row that it has to read goes to seen too.
func (s *scope) addFinalTagSums(ctx context.Context, sums tagSums, seen func(taggedRow)) error {
	fromRows := eachTagged(func(row taggedRow) error {
		sums.add(row.tags, row.lone, row.figures)
		seen(row)
		return nil
	})
	fromSums := func(rows *sqlx.Rows) error {
		var slot tagSlot
		var f sandbox.Figures
		err := rows.Scan(&slot.Key, &slot.Value, &slot.pooled, &f.Sandboxes, &f.RunMS, (*int64)(&f.Cost))
		sums[slot] = sums[slot].Plus(f)
		return err
	}
	widths := tagWidths
	if s.scansEveryRow() {
		widths = nil
	}
	for _, part := range s.whole().Cover(widths...) {
		scan := fromSums
		query := tagsFromSums
		args := []any{s.OrgID, part.Width, part.From, part.To}
		if part.Width == 0 {
			query, args = s.rows(part)
			scan = fromRows
			query = selectTagged + query
		}
		if err := s.Each(ctx, scan, query, args...); err != nil {
			return err
		}
	}
	return nil
}
