package sandboxstore

import (
	"context"
	"fmt"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// This file works out figures by tag from the rows of runs. The database groups and sorts them, and can spill to disk.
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

func (r *report) taggedInRows(ctx context.Context, key string) (sandbox.Usage, error) {
	parts, err := r.tagParts(ctx, key)
	if err != nil {
		return sandbox.Usage{}, err
	}
	row, err := db.Get[usageRow](ctx, r, "sum tagged runs", "SELECT "+usageSums+" FROM ("+parts.text+") AS parts", parts.args...)
	return sandbox.Usage(row), err
}

// eachGroupInRows takes an empty key to mean every key.
func (r *report) eachGroupInRows(ctx context.Context, page sandbox.GroupPage, visit func(sandbox.TagRow) error) error {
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
	adjustments, err := r.selectAdjustments(ctx, key)
	return unionAll([]fragment{adjustments, r.selectRunTags(key)}), err
}

func (r *report) selectRunTags(key string) fragment {
	source := r.startedIn(r.span())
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
	sums := map[sandbox.Tag]sandbox.Usage{}
	err := r.eachAdjustment(ctx, func(tags packedTags, usage sandbox.Usage) {
		for tag := range tags.all() {
			if onlyKey == "" || tag.Key == onlyKey {
				sums[tag] = sums[tag].Add(usage)
			}
		}
	})
	rows := [][]any{}
	for tag, u := range sums {
		rows = append(rows, []any{tag.Key, tag.Value, u.Sandboxes, u.Runs, u.Unpriced, u.CarriedIn, u.CarriedInUnpriced, u.RunMS, int64(u.Cost)})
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
