package sandboxstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const (
	quarterHour = int64(15 * time.Minute / time.Millisecond)
	hour        = 4 * quarterHour
	day         = 24 * hour

	usageColumns = "sandboxes, run_ms, cost"
	totalColumns = usageColumns + ", saved, routed, running, unpriced, expired"
)

// The widths of the buckets that are kept, widest first. Quarter hours let every time zone's days be made of buckets.
// Tags do without them: there are hardly fewer tags than sandboxes in so short a time.
var (
	providerWidths = []int64{day, hour, quarterHour}
	tagWidths      = []int64{day, hour}
)

type usageRow struct {
	Sandboxes int64         `db:"sandboxes"`
	RunMS     int64         `db:"run_ms"`
	Cost      pricing.Money `db:"cost"`
}

type bucketRow struct {
	OrgID    string `db:"org_id"`
	WidthMS  int64  `db:"width_ms"`
	StartsAt int64  `db:"starts_at"`
}

type providerRollupRow struct {
	bucketRow
	Provider string `db:"provider"`
	usageRow
	Saved    pricing.Money `db:"saved"`
	Routed   int64         `db:"routed"`
	Running  int64         `db:"running"`
	Unpriced int64         `db:"unpriced"`
	Expired  int64         `db:"expired"`
}

func (r providerRollupRow) totals() sandbox.Totals {
	return sandbox.Totals{Usage: sandbox.Usage(r.usageRow), Saved: r.Saved, Routed: r.Routed, Running: r.Running, Unpriced: r.Unpriced, Expired: r.Expired}
}

type tagRollupRow struct {
	bucketRow
	Key    string `db:"tag_key"`
	Value  string `db:"tag_value"`
	Pooled bool   `db:"pooled"`
	usageRow
}

func (r tagRollupRow) slot() tagSlot {
	return tagSlot{Tag: sandbox.Tag{Key: r.Key, Value: r.Value}, pooled: r.Pooled}
}

var (
	providerRollups = db.NewTable[providerRollupRow]("sandbox_sums", "org_id", "width_ms", "starts_at", "provider")
	tagRollups      = db.NewTable[tagRollupRow]("sandbox_tag_sums", "org_id", "width_ms", "starts_at", "tag_key", "tag_value", "pooled")
)

type bucket struct {
	width, start int64
}

// tagSlot is a shared tag or, if pooled, all the unique tags of a key.
type tagSlot struct {
	sandbox.Tag
	pooled bool
}

type tagSums map[tagSlot]sandbox.Usage

func (sums tagSums) add(tags sandbox.Tags, unique tagMask, usage sandbox.Usage) {
	for i, tag := range tags {
		slot := tagSlot{Tag: tag}
		if unique.has(i) {
			slot.Value = ""
			slot.pooled = true
		}
		sums[slot] = sums[slot].Add(usage)
	}
}

// rollups is what a transaction adds to the stored rollups.
type rollups struct {
	providers map[bucket]map[string]sandbox.Totals
	tags      map[bucket]tagSums
}

func newRollups() rollups {
	return rollups{providers: map[bucket]map[string]sandbox.Totals{}, tags: map[bucket]tagSums{}}
}

func (s rollups) add(r record, totals sandbox.Totals) {
	at := r.StartedAt.UnixMilli()
	for _, width := range providerWidths {
		b := bucket{width: width, start: db.FloorTo(at, width)}
		if s.providers[b] == nil {
			s.providers[b] = map[string]sandbox.Totals{}
		}
		s.providers[b][r.Provider] = s.providers[b][r.Provider].Add(totals)
	}
	for _, width := range tagWidths {
		b := bucket{width: width, start: db.FloorTo(at, width)}
		if s.tags[b] == nil {
			s.tags[b] = tagSums{}
		}
		s.tags[b].add(r.Tags, r.unique, totals.Usage)
	}
}

func (s rollups) save(ctx context.Context, tx db.Tx, orgID string) error {
	var providerRows []providerRollupRow
	for b, providers := range s.providers {
		for provider, t := range providers {
			if t != (sandbox.Totals{}) {
				providerRows = append(providerRows, providerRollupRow{
					bucketRow: bucketRow{OrgID: orgID, WidthMS: b.width, StartsAt: b.start}, Provider: provider, usageRow: usageRow(t.Usage),
					Saved: t.Saved, Routed: t.Routed, Running: t.Running, Unpriced: t.Unpriced, Expired: t.Expired,
				})
			}
		}
	}
	if err := providerRollups.Increment(ctx, tx, providerRows...); err != nil {
		return err
	}

	var tagRows []tagRollupRow
	for b, tags := range s.tags {
		for slot, usage := range tags {
			if usage != (sandbox.Usage{}) {
				tagRows = append(tagRows, tagRollupRow{
					bucketRow: bucketRow{OrgID: orgID, WidthMS: b.width, StartsAt: b.start},
					Key:       slot.Key, Value: slot.Value, Pooled: slot.pooled, usageRow: usageRow(usage),
				})
			}
		}
	}
	return tagRollups.Increment(ctx, tx, tagRows...)
}
