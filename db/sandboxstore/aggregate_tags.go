package sandboxstore

import (
	"context"
	"iter"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

var tagsFromSums = "SELECT tag_key, tag_value, pooled, " + sumOf(usageColumns) + ` FROM sandbox_tag_sums
	WHERE org_id = ? AND width_ms = ? AND starts_at >= ? AND starts_at < ? GROUP BY tag_key, tag_value, pooled`

// taggedRow is as much of a sandbox as reports by tag need. Its usage are the final ones.
type taggedRow struct {
	tags    sandbox.Tags
	unique  tagMask
	usage   sandbox.Usage
	finalAt int64
}

const selectTagged = "SELECT s.tags, s.lone_tags, s.run_ms, s.cost, s.settles_at"

// eachTagged visits the sandboxes that clauses select.
func (s *scope) eachTagged(ctx context.Context, visit func(taggedRow), clauses string, args ...any) error {
	return db.Each(ctx, s, "list sandboxes' tags", func(row sandboxRow) error {
		visit(taggedRow{
			tags:    sandbox.TagsOf(row.Tags.V),
			unique:  row.UniqueTags,
			usage:   sandbox.Usage{Sandboxes: 1, RunMS: row.RunMS, Cost: row.Cost},
			finalAt: row.FinalAt.Time().UnixMilli(),
		})
		return nil
	}, selectTagged+clauses, args...)
}

// uniqueRows yields a row for each unique tag, under key if that is not empty.
func (r taggedRow) uniqueRows(key string) iter.Seq[sandbox.TagRow] {
	return func(yield func(sandbox.TagRow) bool) {
		for i, tag := range r.tags {
			if r.unique.has(i) && (key == "" || key == tag.Key) && !yield(sandbox.TagRow{Tag: tag, Usage: r.usage}) {
				return
			}
		}
	}
}

// scansEveryRow reports whether the kept sums by tag are of no use, since they know no filter.
func (s *scope) scansEveryRow() bool {
	return s.Filter != sandbox.Filter{}
}

// addFinalTagSums adds the final usage of the scope's sandboxes to sums. Each row that it has to read goes to seen too.
func (s *scope) addFinalTagSums(ctx context.Context, sums tagSums, seen func(taggedRow)) error {
	fromRows := func(row taggedRow) {
		sums.add(row.tags, row.unique, row.usage)
		seen(row)
	}
	fromRollups := func(row tagRollupRow) error {
		sums[row.slot()] = sums[row.slot()].Add(sandbox.Usage(row.usageRow))
		return nil
	}
	widths := tagWidths
	if s.scansEveryRow() {
		widths = nil
	}
	for _, part := range s.whole().Cover(widths...) {
		var err error
		if part.Width == 0 {
			clauses, args := s.rows(part)
			err = s.eachTagged(ctx, fromRows, clauses, args...)
		} else {
			err = db.Each(ctx, s, "sum sandboxes by tag", fromRollups, tagsFromSums, s.OrgID, part.Width, part.From, part.To)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
