package sandboxstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

const (
	quarterHour = int64(15 * time.Minute / time.Millisecond)
	hour        = 4 * quarterHour
	day         = 24 * hour

	figureColumns = "sandboxes, run_ms, cost"
	totalColumns  = figureColumns + ", saved, routed, running, unpriced, expired"
)

// The widths of the buckets that are kept, widest first. Quarter hours let every time zone's days be made of buckets.
// Tags do without them: there are hardly fewer tags than sandboxes in so short a time.
var (
	providerWidths = []int64{day, hour, quarterHour}
	tagWidths      = []int64{day, hour}

	addProviderSums = "ON CONFLICT (org_id, width_ms, starts_at, provider) DO UPDATE SET " + db.Adding("sandbox_sums", totalColumns)
	addTagSums      = "ON CONFLICT (org_id, width_ms, starts_at, tag_key, tag_value, pooled) DO UPDATE SET " + db.Adding("sandbox_tag_sums", figureColumns)
)

type bucket struct {
	width, start int64
}

// tagSlot is a shared tag or, if pooled, all the lone tags of a key.
type tagSlot struct {
	sandbox.Tag
	pooled bool
}

type tagSums map[tagSlot]sandbox.Figures

func (sums tagSums) add(tags sandbox.Tags, lone tagMask, figures sandbox.Figures) {
	for i, tag := range tags {
		slot := tagSlot{Tag: tag}
		if lone.has(i) {
			slot.Value = ""
			slot.pooled = true
		}
		sums[slot] = sums[slot].Plus(figures)
	}
}

// sums is what a transaction adds to the kept sums.
type sums struct {
	providers map[bucket]map[string]sandbox.Totals
	tags      map[bucket]tagSums
}

func newSums() sums {
	return sums{providers: map[bucket]map[string]sandbox.Totals{}, tags: map[bucket]tagSums{}}
}

func (s sums) add(r record, totals sandbox.Totals) {
	at := r.StartedAt.UnixMilli()
	for _, width := range providerWidths {
		b := bucket{width: width, start: db.FloorTo(at, width)}
		if s.providers[b] == nil {
			s.providers[b] = map[string]sandbox.Totals{}
		}
		s.providers[b][r.Provider] = s.providers[b][r.Provider].Plus(totals)
	}
	for _, width := range tagWidths {
		b := bucket{width: width, start: db.FloorTo(at, width)}
		if s.tags[b] == nil {
			s.tags[b] = tagSums{}
		}
		s.tags[b].add(r.Tags, r.lone, totals.Figures)
	}
}

func (s sums) save(ctx context.Context, tx db.Tx, orgID string) error {
	var providerRows, tagRows [][]any
	for b, providers := range s.providers {
		for provider, t := range providers {
			if t != (sandbox.Totals{}) {
				providerRows = append(providerRows, []any{
					orgID, b.width, b.start, provider, t.Sandboxes, t.RunMS, int64(t.Cost), int64(t.Saved), t.Routed, t.Running, t.Unpriced, t.Expired,
				})
			}
		}
	}
	for b, tags := range s.tags {
		for slot, f := range tags {
			if f != (sandbox.Figures{}) {
				tagRows = append(tagRows, []any{orgID, b.width, b.start, slot.Key, slot.Value, slot.pooled, f.Sandboxes, f.RunMS, int64(f.Cost)})
			}
		}
	}
	if err := tx.InsertRows(ctx, "INSERT INTO sandbox_sums (org_id, width_ms, starts_at, provider, "+totalColumns+")", addProviderSums, providerRows); err != nil {
		return err
	}
	return tx.InsertRows(ctx, "INSERT INTO sandbox_tag_sums (org_id, width_ms, starts_at, tag_key, tag_value, pooled, "+figureColumns+")", addTagSums, tagRows)
}
