package sandboxstore

import (
	"database/sql"
	"encoding/json"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// record is a row of sandboxes.
type record struct {
	sandbox.Sandbox
	lone tagMask
}

// tagMask has a bit for each of a sandbox's tags.
type tagMask int64

func (m tagMask) has(i int) bool { return m&(1<<i) != 0 }
func (m tagMask) first() int     { return bits.TrailingZeros64(uint64(m)) }

const (
	fixedColumns    = "started_at, provider, sandbox_id, requested_at, expires_at, unsized, routed_from, size_as_routed, tags"
	changingColumns = "stopped_at, size_class, vcpus, memory_mib, hourly, increment_ms, minimum_ms, " +
		"baseline_hourly, baseline_increment_ms, baseline_minimum_ms, lone_tags"
	derivedColumns = "settles_at, run_ms, cost, saved, run_sample, lone_key, lone_value"

	insertRecords = "INSERT INTO sandboxes (org_id, " + fixedColumns + ", " + changingColumns + ", " + derivedColumns + ")"
)

var (
	selectRecords  = "SELECT s." + strings.ReplaceAll(fixedColumns+", "+changingColumns, ", ", ", s.") + " "
	replaceRecords = "ON CONFLICT (org_id, started_at, provider, sandbox_id) DO UPDATE SET " + db.Replacing(changingColumns+", "+derivedColumns)
)

// values returns the row for insertRecords.
func (r record) values(orgID string) []any {
	terms := termsRowOf(r.Terms)
	baseline := termsRowOf(r.BaselineTerms)
	final := r.FinalTotals()
	settlesAt := sql.NullInt64{Int64: r.SettlesAt().UnixMilli(), Valid: r.StoppedAt.IsZero()}
	var loneKey, loneValue any
	if r.lone != 0 {
		loneKey = r.Tags[r.lone.first()].Key
		loneValue = r.Tags[r.lone.first()].Value
	}
	return []any{
		orgID, r.StartedAt.UnixMilli(), r.Provider, r.ID, db.Millis(r.RequestedAt), db.Millis(r.ExpiresAt), r.Unsized, r.RoutedFrom, r.SizeAsRouted, encodeTags(r.Tags),
		db.Millis(r.StoppedAt), r.Size.Class, r.Size.VCPUs, r.Size.MemoryMiB, terms.hourly, terms.increment, terms.minimum,
		baseline.hourly, baseline.increment, baseline.minimum, int64(r.lone),
		settlesAt, final.RunMS, int64(final.Cost), int64(final.Saved), r.IsRunSample(), loneKey, loneValue,
	}
}

// eachRecord scans the rows of selectRecords.
func eachRecord(visit func(record) error) func(*sqlx.Rows) error {
	var (
		r                                 record
		startedAt                         sql.NullInt64
		requestedAt, expiresAt, stoppedAt sql.NullInt64
		terms, baseline                   termsRow
		tags                              string
	)
	columns := []any{
		&startedAt, &r.Provider, &r.ID, &requestedAt, &expiresAt, &r.Unsized, &r.RoutedFrom, &r.SizeAsRouted, &tags,
		&stoppedAt, &r.Size.Class, &r.Size.VCPUs, &r.Size.MemoryMiB, &terms.hourly, &terms.increment, &terms.minimum,
		&baseline.hourly, &baseline.increment, &baseline.minimum, (*int64)(&r.lone),
	}
	return func(rows *sqlx.Rows) (err error) {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		r.StartedAt = db.Time(startedAt)
		r.RequestedAt = db.Time(requestedAt)
		r.ExpiresAt = db.Time(expiresAt)
		r.StoppedAt = db.Time(stoppedAt)
		r.Terms = terms.terms()
		r.BaselineTerms = baseline.terms()
		if r.Tags, err = decodeTags(tags); err != nil {
			return err
		}
		return visit(r)
	}
}

type termsRow struct {
	hourly             sql.NullInt64
	increment, minimum int64
}

func termsRowOf(t *pricing.Terms) termsRow {
	if t == nil {
		return termsRow{}
	}
	return termsRow{hourly: sql.NullInt64{Int64: int64(t.Hourly), Valid: true}, increment: t.Increment.Milliseconds(), minimum: t.Minimum.Milliseconds()}
}

func (t termsRow) terms() *pricing.Terms {
	if !t.hourly.Valid {
		return nil
	}
	return &pricing.Terms{
		Hourly:    pricing.Hourly(t.hourly.Int64),
		Increment: time.Duration(t.increment) * time.Millisecond,
		Minimum:   time.Duration(t.minimum) * time.Millisecond,
	}
}

func encodeTags(tags sandbox.Tags) string {
	text, _ := json.Marshal(tags.Map()) // strings cannot fail
	return string(text)
}

func decodeTags(text string) (sandbox.Tags, error) {
	// Reports decode tags by the hundred thousand. With nothing escaped, every second piece between quotes is a string.
	if !strings.Contains(text, `\`) {
		pieces := strings.Split(text, `"`)
		tags := make(sandbox.Tags, len(pieces)/4)
		for i := range tags {
			tags[i] = sandbox.Tag{Key: pieces[4*i+1], Value: pieces[4*i+3]}
		}
		return tags, nil
	}
	var values map[string]string
	err := json.Unmarshal([]byte(text), &values)
	var tags sandbox.Tags
	for key, value := range values {
		tags = append(tags, sandbox.Tag{Key: key, Value: value})
	}
	slices.SortFunc(tags, sandbox.Tag.Compare)
	return tags, err
}
