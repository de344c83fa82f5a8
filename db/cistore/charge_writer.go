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

// facetedCharge is all that ci_charges holds of a job.
type facetedCharge struct {
	reports.Charge
	facets reports.Facets
}

// chargeChanges returns the charges that some changes to jobs take away, and those that they add.
func chargeChanges(changes []routing.JobChange) (removed, added []facetedCharge) {
	chargeOf := func(job routing.Job) (facetedCharge, bool) {
		charge, exists := reports.ChargeOf(job)
		return facetedCharge{Charge: charge, facets: reports.FacetsOf(job)}, exists
	}
	for _, change := range changes {
		before, hadCharge := chargeOf(change.Before)
		after, hasCharge := chargeOf(change.After)
		if before == after {
			continue
		}
		if hadCharge {
			removed = append(removed, before)
		}
		if hasCharge {
			added = append(added, after)
		}
	}
	return removed, added
}

// updateCharges keeps ci_charges in step with changes that ci_jobs already has. A record has no id: equal records are interchangeable.
func (o orgTx) updateCharges(ctx context.Context, index facetsIndex, changes []routing.JobChange) error {
	removed, added := chargeChanges(changes)
	if err := index.load(ctx, domain.Map(slices.Concat(removed, added), func(c facetedCharge) reports.Facets { return c.facets })); err != nil {
		return err
	}

	buckets := map[int64]*bucketChange{}
	bucket := func(c facetedCharge) *bucketChange {
		startAt := bucketOf(c.Charge)
		if buckets[startAt] == nil {
			buckets[startAt] = &bucketChange{}
		}
		return buckets[startAt]
	}

	for _, c := range added {
		id, err := index.use(ctx, c.facets, time.UnixMilli(c.AtMS))
		if err != nil {
			return err
		}
		bucket(c).added = append(bucket(c).added, packCharge(id, c.Charge))
	}
	for _, c := range removed {
		rows, err := index.rowsOf(ctx, c.facets)
		if err != nil {
			return err
		}
		forms := domain.Map(rows, func(row facetsRow) record { return packCharge(row.ID, c.Charge) })
		bucket(c).removed = append(bucket(c).removed, forms)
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
