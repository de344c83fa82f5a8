package cistore

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
)

// maxChunkBytes bounds what a job's report rewrites, however busy its quarter of an hour is. A row then fits one page of SQLite.
const maxChunkBytes = 3800

type chunkRow struct {
	OrgID   string `db:"org_id"`
	StartAt int64  `db:"start_at"`
	Chunk   int64  `db:"chunk"`
	Charges []byte `db:"charges"`
}

var errChargeMissing = errors.New("ci_charges lacks the charge of a stored job")

var chunkTable = db.NewTable[chunkRow]("ci_charges", "org_id", "start_at", "chunk")

// bucketChange is the records to take from one quarter of an hour, and those to add to it.
type bucketChange struct {
	removed []storedRecord
	added   []record
}

// storedRecord is a record in each form that it may have been stored in: one for each id of its facets.
type storedRecord []record

func (s storedRecord) is(r record) bool {
	return slices.ContainsFunc(s, func(form record) bool { return bytes.Equal(form, r) })
}

func (s storedRecord) mayBeIn(chunk []byte) bool {
	return slices.ContainsFunc(s, func(form record) bool { return bytes.Contains(chunk, form) })
}

func bucketOf(c reports.Charge) int64 {
	return db.FloorTo(c.AtMS, quarter.Milliseconds())
}

// updateCharges keeps ci_charges in step with changes that ci_jobs already has. A record has no id: equal records are interchangeable.
func (o orgTx) updateCharges(ctx context.Context, index facetsIndex, changes []routing.JobChange) error {
	if err := index.load(ctx, facetsAfter(changes)); err != nil {
		return err
	}

	buckets := map[int64]*bucketChange{}
	bucket := func(c reports.Charge) *bucketChange {
		if buckets[bucketOf(c)] == nil {
			buckets[bucketOf(c)] = &bucketChange{}
		}
		return buckets[bucketOf(c)]
	}

	for _, change := range changes {
		before, hadCharge := reports.ChargeOf(change.Before)
		after, hasCharge := reports.ChargeOf(change.After)
		if before == after && reports.FacetsOf(change.Before) == reports.FacetsOf(change.After) {
			continue
		}
		if hadCharge {
			rows, err := index.rowsOf(ctx, reports.FacetsOf(change.Before))
			if err != nil {
				return err
			}
			bucket(before).removed = append(bucket(before).removed, domain.Map(rows, func(row facetsRow) record { return packCharge(row.ID, before) }))
		}
		if hasCharge {
			id, err := index.use(ctx, reports.FacetsOf(change.After), change.After.At)
			if err != nil {
				return err
			}
			bucket(after).added = append(bucket(after).added, packCharge(id, after))
		}
	}
	return o.changeBuckets(ctx, index, buckets)
}

func (o orgTx) changeBuckets(ctx context.Context, index facetsIndex, buckets map[int64]*bucketChange) error {
	var changed []chunkRow
	for _, startAt := range slices.Sorted(maps.Keys(buckets)) {
		chunks, err := o.changeBucket(ctx, startAt, buckets[startAt])
		if errors.Is(err, errChargeMissing) || errors.Is(err, errCorruptChunk) {
			// The jobs are the truth, and a fault in their copy must not refuse a delivery.
			slog.ErrorContext(ctx, "packing a quarter hour of CI jobs again", "org", o.orgID, "start", time.UnixMilli(startAt), "error", err)
			err = o.repackSpan(ctx, index, db.Span{From: startAt, To: startAt + quarter.Milliseconds()})
		}
		if err != nil {
			return err
		}
		changed = append(changed, chunks...)
	}
	return chunkTable.Upsert(ctx, o.tx, changed...)
}

func facetsAfter(changes []routing.JobChange) (facets []reports.Facets) {
	for _, change := range changes {
		if _, hasCharge := reports.ChargeOf(change.After); hasCharge {
			facets = append(facets, reports.FacetsOf(change.After))
		}
	}
	return facets
}

// changeBucket returns the chunks to write. It reads the newest first, since a charge that changes is usually a recent one.
func (o orgTx) changeBucket(ctx context.Context, startAt int64, change *bucketChange) (changed []chunkRow, err error) {
	errEnough := errors.New("no more chunks are needed")
	last := chunkRow{OrgID: o.orgID, StartAt: startAt, Charges: []byte{}}
	isLast := true
	err = db.Each(ctx, o.tx, "read CI charges", func(chunk chunkRow) (err error) {
		size := len(chunk.Charges)
		if chunk.Charges, err = change.removeFrom(chunk.Charges); err != nil {
			return err
		}
		if isLast {
			last = chunk
			isLast = false
		} else if len(chunk.Charges) != size {
			changed = append(changed, chunk)
		}
		if len(change.removed) == 0 {
			return errEnough
		}
		return nil
	}, `SELECT `+chunkTable.Columns()+` FROM ci_charges WHERE org_id = ? AND start_at = ? ORDER BY chunk DESC`+change.limit(), o.orgID, startAt)
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	if len(change.removed) > 0 {
		return nil, errChargeMissing
	}

	for _, r := range change.added {
		if len(last.Charges)+len(r) > maxChunkBytes {
			changed = append(changed, last)
			last = chunkRow{OrgID: o.orgID, StartAt: startAt, Chunk: last.Chunk + 1}
		}
		last.Charges = append(last.Charges, r...)
	}
	return append(changed, last), nil
}

// limit spares PostgreSQL from sending chunks that will not be read.
func (b *bucketChange) limit() string {
	if len(b.removed) == 0 {
		return ` LIMIT 1`
	}
	return ``
}

// removeFrom returns a chunk without the records to remove that it holds, and takes those off the list.
func (b *bucketChange) removeFrom(chunk []byte) ([]byte, error) {
	// Most chunks of a busy quarter hour hold none, which a search for the bytes shows quickest.
	if !slices.ContainsFunc(b.removed, func(s storedRecord) bool { return s.mayBeIn(chunk) }) {
		return chunk, nil
	}

	kept := make([]byte, 0, len(chunk))
	for len(chunk) > 0 && len(b.removed) > 0 {
		r, rest, err := cutRecord(chunk)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(b.removed, func(s storedRecord) bool { return s.is(r) }); i >= 0 {
			b.removed = slices.Delete(b.removed, i, i+1)
		} else {
			kept = append(kept, r...)
		}
		chunk = rest
	}
	return append(kept, chunk...), nil
}
