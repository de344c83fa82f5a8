package sandboxstore

import (
	"context"
	"fmt"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// A tag key can have millions of values, so the database groups and sorts them, and can spill to disk.
// The few figures that only Go can work out are handed to it as JSON.

// usageRow converts to sandbox.Usage.
type usageRow struct {
	Sandboxes         int64         `db:"sandboxes"`
	Runs              int64         `db:"runs"`
	Unpriced          int64         `db:"unpriced"`
	CarriedIn         int64         `db:"carried_in"`
	CarriedInUnpriced int64         `db:"carried_in_unpriced"`
	RunMS             int64         `db:"run_ms"`
	Cost              pricing.Money `db:"cost"`
}

type groupRow struct {
	Key   string `db:"tag_key"`
	Value string `db:"tag_value"`
	usageRow
}

var usageSums = sumsOf(db.ColumnNames[usageRow]()...)

func (r *report) Tagged(ctx context.Context, key string) (sandbox.Usage, error) {
	parts, err := r.tagParts(ctx, key)
	if err != nil {
		return sandbox.Usage{}, err
	}
	row, err := db.Get[usageRow](ctx, r, "sum tagged runs", "SELECT "+usageSums+" FROM ("+parts.text+") AS parts", parts.args...)
	return sandbox.Usage(row), err
}

// EachGroup takes an empty key to mean every key.
func (r *report) EachGroup(ctx context.Context, page sandbox.GroupPage, visit func(sandbox.TagRow) error) error {
	parts, err := r.tagParts(ctx, page.Key)
	if err != nil {
		return err
	}
	query := sql("SELECT tag_key, tag_value, " + usageSums + " FROM (").plus(parts).then(") AS parts")
	if page.Search != "" {
		query = query.then("WHERE").plus(containing("tag_value", page.Search))
	}
	query = query.then("GROUP BY tag_value, tag_key HAVING SUM(runs) + SUM(carried_in) > 0 ORDER BY cost DESC, tag_key, tag_value")
	if page.Limit > 0 {
		query = query.then("LIMIT ? OFFSET ?", page.Limit, page.Offset)
	}
	return db.Each(ctx, r, "sum runs by tag", func(row groupRow) error {
		return visit(sandbox.TagRow{Tag: sandbox.Tag{Key: row.Key, Value: row.Value}, Usage: sandbox.Usage(row.usageRow)})
	}, query.text, query.args...)
}

// tagParts selects rows of a tag and a usage, which add up to each tag's figures. An empty key means every key.
func (r *report) tagParts(ctx context.Context, key string) (fragment, error) {
	if err := r.requireRuns(ctx, r.Period.From, "Costs by tag"); err != nil {
		return fragment{}, err
	}

	adjustments, err := r.selectAdjustments(ctx, key)
	if err != nil {
		return fragment{}, err
	}
	var widths []int64
	if r.canUseTagRollups() && key != "" {
		widths = tagWidths
	}

	parts := []fragment{adjustments}
	for _, span := range r.span().Cover(widths...) {
		if span.Width == 0 {
			parts = append(parts, r.selectRunTags(span, key))
		} else {
			parts = append(parts, r.selectTagRollups(span, key))
		}
	}
	return unionAll(parts), nil
}

func (r *report) canUseTagRollups() bool {
	return r.Filter == sandbox.Filter{}
}

func (r *report) selectTagRollups(span db.Span, key string) fragment {
	// Listing the buckets lets the index skip the other keys in each.
	var starts []any
	for at := span.From; at < span.To; at += span.Width {
		starts = append(starts, at)
	}
	return sql("SELECT tag_key, tag_value, sandboxes, runs, unpriced, 0, 0, run_ms, cost FROM sandbox_tag_rollups").
		then("WHERE org_id = ? AND width_ms = ? AND tag_key = ?", r.OrgID, span.Width, key).
		then("AND starts_at IN ("+db.Placeholders(len(starts))+")", starts...)
}

func (r *report) selectRunTags(span db.Span, key string) fragment {
	source := r.startedIn(span)
	if r.Dialect() == db.Postgres {
		source.from += " CROSS JOIN LATERAL json_each_text(r.tags::json) j"
	} else {
		source.from += " CROSS JOIN json_each(r.tags) j"
	}
	query := source.selecting(`j.key, j.value, CASE WHEN r.run_number = 1 THEN 1 ELSE 0 END, 1,
		CASE WHEN r.unpriced THEN 1 ELSE 0 END, 0, 0, r.ended_at - r.started_at, r.cost`).then("AND r.length_class > 0")
	if key != "" {
		query = query.then("AND j.key = ?", key)
	}
	return query
}

// selectAdjustments comes first in the union, so it gives the columns their names and, on PostgreSQL, their collation.
func (r *report) selectAdjustments(ctx context.Context, onlyKey string) (fragment, error) {
	adjustments, err := r.tagAdjustments(ctx)
	rows := [][]any{}
	for key, values := range adjustments {
		if onlyKey != "" && key != onlyKey {
			continue
		}
		for value, u := range values {
			rows = append(rows, []any{key, value, u.Sandboxes, u.Runs, u.Unpriced, u.CarriedIn, u.CarriedInUnpriced, u.RunMS, int64(u.Cost)})
		}
	}

	columns := "value->>0 AS tag_key, value->>1 AS tag_value"
	elements := "json_each(?)"
	if r.Dialect() == db.Postgres {
		columns = `(value->>0) COLLATE "C" AS tag_key, (value->>1) COLLATE "C" AS tag_value`
		elements = "jsonb_array_elements(CAST(? AS jsonb))"
	}
	for i, name := range db.ColumnNames[usageRow]() {
		columns += fmt.Sprintf(", CAST(value->>%d AS BIGINT) AS %s", i+2, name)
	}
	return sql("SELECT "+columns+" FROM "+elements, db.AsJSON(rows)), err
}

// tagAdjustments returns, by key and value, the live runs and the carry-overs at both ends of the period.
func (r *report) tagAdjustments(ctx context.Context) (map[string]map[string]sandbox.Usage, error) {
	if r.adjustments != nil {
		return r.adjustments, nil
	}
	r.adjustments = map[string]map[string]sandbox.Usage{}
	runs, err := r.readLive(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if err := r.adjust(run.tags, run.TotalsIn(r.Period, r.Basis)); err != nil {
			return nil, err
		}
	}
	if r.Basis != sandbox.BasisAccrued {
		return r.adjustments, nil
	}

	err = r.eachSpanning(ctx, r.Period.From, "r.tags, r.unpriced", func(row spanningRow, carried sandbox.Sums) error {
		return r.adjust(row.Tags.decode, sandbox.Facets(row.facetsRow).CarriedInTotals(carried))
	})
	if err != nil {
		return nil, err
	}
	return r.adjustments, r.eachSpanning(ctx, r.Period.To, "r.tags", func(row spanningRow, carried sandbox.Sums) error {
		return r.adjust(row.Tags.decode, sandbox.CarriedOutTotals(carried))
	})
}

func (r *report) adjust(readTags tagReader, by sandbox.Totals) error {
	tags, err := readTags()
	for _, tag := range tags {
		if r.adjustments[tag.Key] == nil {
			r.adjustments[tag.Key] = map[string]sandbox.Usage{}
		}
		r.adjustments[tag.Key][tag.Value] = r.adjustments[tag.Key][tag.Value].Add(by.Usage)
	}
	return err
}
