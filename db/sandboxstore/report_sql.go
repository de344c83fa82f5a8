package sandboxstore

import (
	"context"
	"slices"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

// scope turns a Selection into SQL over "sandboxes s".
type scope struct {
	db.Querier
	sandbox.ReportQuery
	from  string
	where string
	args  []any
	// ordered is the table whose started_at, provider and sandbox_id an index has in order.
	ordered string
}

func newScope(ctx context.Context, q db.Querier, query sandbox.ReportQuery) (*scope, error) {
	s := &scope{Querier: q, ReportQuery: query, from: "sandboxes s", ordered: "s"}
	s.and("s.org_id = ?", query.OrgID)
	filter := query.Filter
	now := query.Now.UnixMilli()
	if filter.Provider != "" {
		s.and("s.provider = ?", filter.Provider)
	}
	if filter.SizeClass != "" {
		s.and("s.size_class = ?", filter.SizeClass)
	}
	if filter.Routed != nil {
		s.and("(s.routed_from <> '') = ?", *filter.Routed)
	}
	switch filter.State {
	case sandbox.Stopped:
		s.and("s.settles_at IS NULL")
	case sandbox.Running:
		s.useIndex("sandboxes_unstopped", "s.settles_at IS NOT NULL AND (s.expires_at IS NULL OR s.expires_at > ?)", now)
	case sandbox.Expired:
		s.useIndex("sandboxes_unstopped", "s.settles_at IS NOT NULL AND s.expires_at <= ?", now)
	}
	if filter.SandboxID != "" {
		s.useIndex("sandboxes_by_id", "s.sandbox_id = ?", filter.SandboxID)
	}
	if filter.Tag.Key != "" {
		return s, s.narrowToTag(ctx, filter.Tag)
	}
	return s, nil
}

func (s *scope) narrowToTag(ctx context.Context, tag sandbox.Tag) error {
	isUnique, _, err := db.Find[bool](ctx, s, "look up a tag",
		`SELECT sandbox_id IS NOT NULL FROM sandbox_tags WHERE org_id = ? AND tag_key = ? AND tag_value = ?`, s.OrgID, tag.Key, tag.Value)
	if isUnique {
		s.join("sandbox_tags")
	} else {
		s.join("sandbox_tag_members")
	}
	s.and("t.tag_key = ? AND t.tag_value = ?", tag.Key, tag.Value)
	return err
}

// join reads sandboxes by way of a table of tags, looking each up in turn.
func (s *scope) join(tags string) {
	const itsSandbox = "s.started_at = t.started_at AND s.provider = t.provider AND s.sandbox_id = t.sandbox_id"
	s.ordered = "t"
	s.and("t.org_id = ?", s.OrgID)
	if s.Dialect() == db.Postgres {
		// It expects so few rows from a plain join that it would sort all of a tag's sandboxes for each page of history.
		s.from = tags + " t CROSS JOIN LATERAL (SELECT * FROM sandboxes s WHERE s.org_id = t.org_id AND " + itsSandbox + " LIMIT 1) s"
		return
	}
	s.from = tags + " t CROSS JOIN sandboxes s" // CROSS keeps the two in this order
	s.and(itsSandbox)
}

func (s *scope) useIndex(index, condition string, args ...any) {
	if s.ordered == "s" {
		s.from = "sandboxes s" + s.IndexedBy(index)
	}
	s.and(condition, args...)
}

func (s *scope) and(condition string, args ...any) {
	s.where, s.args = s.where+" AND "+condition, slices.Concat(s.args, args)
}

// rows returns the FROM and WHERE clauses for the sandboxes that started in a span, and their arguments followed by more.
func (s *scope) rows(within db.Span, more ...any) (clauses string, args []any) {
	clauses = " FROM " + s.from + " WHERE " + s.ordered + ".started_at >= ? AND " + s.ordered + ".started_at < ?" + s.where + " "
	return clauses, slices.Concat([]any{within.From, within.To}, s.args, more)
}

func (s *scope) whole() db.Span {
	return db.SpanOf(s.Period)
}

// eachGrowing visits the sandboxes whose figures are not yet the final ones that rows and sums hold.
func (s *scope) eachGrowing(ctx context.Context, visit func(record) error) error {
	growing := *s
	if s.Filter.SandboxID != "" {
		growing.and("s.settles_at > ?", s.Now.UnixMilli())
	} else {
		growing.useIndex("sandboxes_by_settling", "s.settles_at > ?", s.Now.UnixMilli())
	}
	clauses, args := growing.rows(s.whole())
	return db.Each(ctx, s, "list growing sandboxes", func(row sandboxRow) error { return visit(row.record()) }, selectSandboxes+clauses, args...)
}

// finalOnly returns the scope without the sandboxes that eachGrowing visits.
func (s *scope) finalOnly() *scope {
	settled := *s
	settled.and("COALESCE(s.settles_at, 0) <= ?", s.Now.UnixMilli())
	return &settled
}

// report runs read on a query, in one snapshot.
func (s *Store) report(ctx context.Context, query sandbox.ReportQuery, read func(*scope) error) error {
	if err := s.reports.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.reports.Release(1)
	return s.db.Read(ctx, func(tx db.Tx) error {
		selected, err := newScope(ctx, tx, query)
		if err != nil {
			return err
		}
		return read(selected)
	})
}
