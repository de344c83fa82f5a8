package sandboxstore

import (
	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

// inDoubt is the condition of the index sandbox_runs_in_doubt. SQLite uses the index only for a query that repeats it.
const inDoubt = `(stopped_at IS NULL OR capped OR unpriced)`

// runQuery turns a ReportQuery into SQL. The runs, or their rollups, are always called r.
type runQuery struct {
	db.Querier
	sandbox.ReportQuery
}

// hasFacetFilterOnly reports whether the facet rollups can stand in for the runs.
func (q runQuery) hasFacetFilterOnly() bool {
	return q.Filter.SandboxID == "" && q.Filter.Search == "" && q.Filter.Tag.Key == ""
}

// rollupFilter returns the filter as conditions on sandbox_rollups, each starting with AND.
func (q runQuery) rollupFilter() fragment {
	where := q.timelessFilter()
	if q.Filter.State != "" {
		where = where.then("AND r.state = ?", q.Filter.State)
	}
	if q.Filter.Capped != nil {
		where = where.then("AND r.capped = ?", *q.Filter.Capped)
	}
	return where
}

// runFilter returns all of the filter but its tag as conditions on sandbox_runs.
// A row holds the state that its run will end in, so the state as of now takes a look at the clock.
func (q runQuery) runFilter() fragment {
	where := q.timelessFilter()
	now := q.Now.UnixMilli()
	switch q.Filter.State {
	case "":
	case sandbox.Running:
		where = where.then("AND (r.state = 'running' OR r.state = 'expired' AND r.expires_at > ?)", now)
	case sandbox.Expired:
		where = where.then("AND r.state = 'expired' AND r.expires_at <= ?", now)
	default:
		where = where.then("AND r.state = ?", q.Filter.State)
	}
	if q.Filter.Capped != nil {
		where = where.then("AND (r.capped AND (r.stopped_at IS NOT NULL OR r.cap_at < ?)) = ?", now, *q.Filter.Capped)
	}
	if q.Filter.SandboxID != "" {
		where = where.then("AND r.sandbox_seq IN (SELECT sandbox_seq FROM sandbox_ids WHERE org_id = ? AND sandbox_id = ?)", q.OrgID, q.Filter.SandboxID)
	}
	if q.Filter.Search != "" {
		where = where.then("AND").plus(containing("r.sandbox_id", q.Filter.Search))
	}
	return where
}

// timelessFilter returns the conditions that read the same for runs and rollups.
func (q runQuery) timelessFilter() fragment {
	filter := q.Filter
	where := sql("AND r.org_id = ?", q.OrgID)
	if filter.State == "" {
		where = where.then("AND r.state <> 'voided'")
	}
	if filter.Provider != "" {
		where = where.then("AND r.provider = ?", filter.Provider)
	}
	if filter.SizeClass != "" {
		where = where.then("AND r.size_class = ?", filter.SizeClass)
	}
	if filter.Routed != nil {
		where = where.then("AND r.routed = ?", *filter.Routed)
	}
	if filter.Unpriced != nil {
		where = where.then("AND r.unpriced = ?", *filter.Unpriced)
	}
	if filter.DefaultSize != nil {
		where = where.then("AND r.default_size = ?", *filter.DefaultSize)
	}
	return where
}

// runSource is the FROM and WHERE clauses for some of the query's runs.
type runSource struct {
	from  string
	where fragment
	// ordered is the table whose index has the runs in the order of history.
	ordered string
}

func (s runSource) selecting(columns string) fragment {
	return sql("SELECT " + columns + " FROM " + s.from + " WHERE").plus(s.where)
}

// startedIn returns the query's runs that started in a span, by way of the narrowest index for its filter.
func (q runQuery) startedIn(span db.Span) runSource {
	filter := q.Filter
	source := runSource{from: "sandbox_runs r", where: q.runFilter(), ordered: "r"}
	switch {
	case filter.SandboxID != "":
		source.from += q.IndexedBy("sandbox_runs_by_sandbox")
		source.where = source.where.plus(q.hasTag())
	case filter.Tag.Key != "":
		source = q.throughTagIndex(source)
	case filter.State == sandbox.Running, filter.State == sandbox.Expired, domain.OrZero(filter.Capped), domain.OrZero(filter.Unpriced):
		source.from += q.IndexedBy("sandbox_runs_in_doubt")
		source.where = source.where.then("AND " + inDoubt)
	}
	source.where = sql(source.ordered+".started_at >= ? AND "+source.ordered+".started_at < ?", span.From, span.To).plus(source.where)
	return source
}

const sameRun = "r.org_id = t.org_id AND r.started_at = t.started_at AND r.provider = t.provider AND r.sandbox_id = t.sandbox_id"

func (q runQuery) throughTagIndex(source runSource) runSource {
	source.ordered = "t"
	source.where = source.where.then("AND t.org_id = ? AND t.tag_key = ? AND t.tag_value = ?", q.OrgID, q.Filter.Tag.Key, q.Filter.Tag.Value)
	if q.Dialect() == db.Postgres {
		// It expects so few rows from a plain join that it would sort all of a tag's runs for each page of history.
		source.from = "sandbox_run_tags t CROSS JOIN LATERAL (SELECT * FROM sandbox_runs r WHERE " + sameRun + " LIMIT 1) r"
		return source
	}
	source.from = "sandbox_run_tags t CROSS JOIN sandbox_runs r" // CROSS keeps the two in this order
	source.where = source.where.then("AND " + sameRun)
	return source
}

// hasTag returns the tag filter as a test of each run, for runs that are found some other way.
func (q runQuery) hasTag() fragment {
	if q.Filter.Tag.Key == "" {
		return fragment{}
	}
	// A scalar subquery and not EXISTS, which a planner may turn into a join that reads all of the tag's runs.
	return sql("AND (SELECT 1 FROM sandbox_run_tags t WHERE t.tag_key = ? AND t.tag_value = ? AND "+sameRun+") = 1",
		q.Filter.Tag.Key, q.Filter.Tag.Value)
}

// inClass returns the query's runs of one length class that meet a condition.
func (q runQuery) inClass(class int64, condition fragment) runSource {
	return runSource{
		from:  "sandbox_runs r" + q.IndexedBy("sandbox_runs_by_length"),
		where: sql("r.length_class = ? AND", class).plus(condition).plus(q.runFilter()).plus(q.hasTag()),
	}
}

// rolledUpSpanning returns the query's runs that are in the rollups, and that began before an instant and ended after it.
func (q runQuery) rolledUpSpanning(at int64) []runSource {
	return domain.Map(lengthClasses, func(class int64) runSource {
		return q.inClass(class, sql("r.started_at > ? AND r.started_at < ? AND r.ended_at > ?", at-class, at, at))
	})
}

// carriedIn returns the query's runs that began before its period and ran into it. There are none under BasisStarted.
func (q runQuery) carriedIn() []runSource {
	if q.Basis != sandbox.BasisAccrued {
		return nil
	}
	from := q.span().From
	spanning := sql("r.started_at < ? AND r.ended_at > ?", from, from)
	if q.Now.UnixMilli() <= from {
		spanning = spanning.then("AND r.stopped_at IS NOT NULL") // the others' ends are only projected
	}
	return append(q.rolledUpSpanning(from), q.inClass(live, spanning))
}

// liveRuns returns the query's runs that are not in the rollups, and that may count in its period.
func (q runQuery) liveRuns() runSource {
	span := q.span()
	if q.Basis == sandbox.BasisAccrued {
		return q.inClass(live, sql("r.started_at < ? AND r.ended_at >= ?", span.To, span.From))
	}
	return q.inClass(live, sql("r.started_at >= ? AND r.started_at < ?", span.From, span.To))
}

func (q runQuery) span() db.Span {
	return db.SpanOf(q.Period)
}

func selectingFromAll(sources []runSource, columns string) fragment {
	return unionAll(domain.Map(sources, func(source runSource) fragment { return source.selecting(columns) }))
}
