package sandboxstore

import (
	"cmp"
	"context"
	"slices"

	"autopilot/db"
	"autopilot/db/packed"
	"autopilot/domain"
)

// A series is a set of sums by key, stored as a log-structured merge tree. A commit appends what it changes as one segment,
// and merges it with those before it that are not much larger. So a series has few segments, and a commit seldom rewrites a large one.

// smallSegment is about a page, which costs no more to write again than a new row does.
const smallSegment = 3500

// seriesChange is what a commit adds to one series.
type seriesChange struct {
	series string
	endsAt *int64
	sums   []byte
	// maxSegment is the size beyond which segments are not merged, so that no commit takes long.
	maxSegment int
}

type segmentRow struct {
	OrgID   string `db:"org_id"`
	Series  string `db:"series"`
	Segment int64  `db:"segment"`
	EndsAt  *int64 `db:"ends_at"`
	Sums    []byte `db:"sums"`
}

var segmentsTable = db.NewTable[segmentRow]("sandbox_segments", "org_id", "series", "segment")

// segmentHead has its sums only if they are small.
type segmentHead struct {
	segmentRow
	Size int `db:"size"`
}

func appendSegments(ctx context.Context, tx db.Tx, orgID string, changes []seriesChange) error {
	changes = slices.DeleteFunc(changes, func(c seriesChange) bool { return len(c.sums) == 0 })
	heads, err := db.SelectIn[segmentHead](ctx, tx, "list segments", domain.Map(changes, func(c seriesChange) string { return c.series }), `
		SELECT series, segment, length(sums) AS size, CASE WHEN length(sums) < ? THEN sums END AS sums
		FROM sandbox_segments WHERE org_id = ? AND series IN`, smallSegment, orgID)
	if err != nil {
		return err
	}
	slices.SortFunc(heads, func(a, b segmentHead) int { return cmp.Compare(a.Segment, b.Segment) })
	bySeries := map[string][]segmentHead{}
	for _, head := range heads {
		bySeries[head.Series] = append(bySeries[head.Series], head)
	}

	var rows []segmentRow
	for _, change := range changes {
		row, err := change.mergeWith(ctx, tx, orgID, bySeries[change.series])
		if err != nil {
			return err
		}
		if len(row.Sums) > 0 {
			rows = append(rows, row)
		}
	}
	return segmentsTable.Upsert(ctx, tx, rows...)
}

// mergeWith returns the series' new last segment. It deletes the stored ones that this takes in and will not overwrite.
func (c seriesChange) mergeWith(ctx context.Context, tx db.Tx, orgID string, stored []segmentHead) (row segmentRow, err error) {
	row = segmentRow{OrgID: orgID, Series: c.series, EndsAt: c.endsAt, Sums: c.sums}
	kept := c.segmentsKept(stored)
	if kept > 0 {
		row.Segment = stored[kept-1].Segment + 1
	}
	taken := stored[kept:]
	if len(taken) == 0 {
		return row, nil
	}

	const whereTaken = ` FROM sandbox_segments WHERE org_id = ? AND series = ? AND segment >= ?`
	blobs := [][]byte{taken[0].Sums}
	if len(taken) > 1 || taken[0].Sums == nil {
		if blobs, err = db.Select[[]byte](ctx, tx, "read segments to merge", `SELECT sums`+whereTaken+` ORDER BY segment`, orgID, c.series, row.Segment); err != nil {
			return row, err
		}
	}
	if row.Sums, err = packed.Merge(append(blobs, c.sums)...); err != nil || len(taken) == 1 && len(row.Sums) > 0 {
		return row, err
	}
	return row, db.Exec(ctx, tx, "delete merged segments", `DELETE`+whereTaken, orgID, c.series, row.Segment)
}

// segmentsKept returns how many of the stored segments the change leaves as they are.
func (c seriesChange) segmentsKept(stored []segmentHead) int {
	size := len(c.sums)
	for i, head := range slices.Backward(stored) {
		if head.Size >= smallSegment && (head.Size > 2*size || head.Size+size > c.maxSegment) {
			return i + 1
		}
		size += head.Size
	}
	return 0
}

// eachSegment visits the segments of some series, in no order. visit must not keep the bytes, and must run no statement.
func eachSegment(ctx context.Context, q db.Querier, orgID string, series []string, visit func(series string, sums []byte) error) error {
	type row struct {
		Series string      `db:"series"`
		Sums   db.RawBytes `db:"sums"`
	}
	return db.EachIn(ctx, q, "read segments", series, func(r row) error { return visit(r.Series, r.Sums) },
		`SELECT series, sums FROM sandbox_segments WHERE org_id = ? AND series IN`, orgID)
}
