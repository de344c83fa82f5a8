package sandboxstore

import (
	"context"
	"fmt"
	"time"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// A key's peak is an upper bound on what any one of its values cost in a week. A commit cannot afford to find the most expensive
// value, so it raises the peak by the most that it added to one. MeasurePeaks later brings the peak down again.
//
// A run id costs no more in a week than in a day, so the fewer peaks a period has, the lower their sum.

const peaksPerStep = 10

// raised only ever grows, so it stops at pricing.MaxSum. The peak then stays there.
var (
	peakCost  = fmt.Sprintf("CASE WHEN raised >= %d THEN raised ELSE measured + raised - measured_at END", pricing.MaxSum)
	raisePeak = fmt.Sprintf(`ON CONFLICT (org_id, starts_at, tag_key) DO UPDATE SET raised =
		CASE WHEN %[1]s < %[2]d THEN %[1]s ELSE %[2]d END`, "sandbox_weekly_peaks.raised + excluded.raised", pricing.MaxSum)
)

type peakRow struct {
	tagKeyBucket
	Raised pricing.Money `db:"raised"`
}

var peaksTable = db.NewTable[peakRow]("sandbox_weekly_peaks")

func (t tagSums) raisePeaks(ctx context.Context, tx db.Tx, orgID string) error {
	var rows []peakRow
	for series, entries := range t {
		if series.width != week {
			continue
		}
		row := peakRow{tagKeyBucket: tagKeyBucket{OrgID: orgID, StartsAt: series.startsAt, Key: series.key}}
		added := make(map[string]pricing.Money, len(entries))
		for entry, sums := range entries {
			value := valueOfEntry(entry)
			added[value] = added[value].Plus(pricing.Money(sums[3]))
		}
		for _, cost := range added {
			row.Raised = max(row.Raised, cost)
		}
		rows = append(rows, row)
	}
	_, err := peaksTable.InsertOr(ctx, tx, raisePeak, rows...)
	return err
}

func (s *Store) MeasurePeaks(ctx context.Context, now time.Time) (more bool, err error) {
	// A week's most inflated peaks come first, so that keys which are raised all the time cannot keep the others waiting.
	stale, err := db.Select[tagKeyBucket](ctx, s.db, "list peaks to measure", `SELECT org_id, starts_at, tag_key FROM sandbox_weekly_peaks`+
		s.db.IndexedBy("sandbox_weekly_peaks_to_measure")+`WHERE raised > measured_at
		ORDER BY starts_at, (raised - measured_at) / (measured + 1) DESC LIMIT ?`, peaksPerStep)
	if err != nil || len(stale) == 0 {
		return false, err
	}
	sketch := make(costSketch, sketchSlots)
	for _, key := range stale {
		clear(sketch)
		if err := s.measurePeak(ctx, key, sketch); err != nil {
			return false, err
		}
	}
	// Under load this week's are stale again at once, and they can wait for the next round.
	return len(stale) == peaksPerStep && stale[0].StartsAt < db.FloorTo(now.UnixMilli()-day, week), nil
}

// measurePeak takes no lock. Whatever is committed meanwhile raises the peak above what it measures.
func (s *Store) measurePeak(ctx context.Context, key tagKeyBucket, sketch costSketch) error {
	const wherePeak = ` WHERE org_id = ? AND starts_at = ? AND tag_key = ?`
	var raised, measured pricing.Money
	err := s.db.ReadReport(ctx, func(tx db.Tx) (err error) {
		raised, _, err = db.Find[pricing.Money](ctx, tx, "read a peak", `SELECT raised FROM sandbox_weekly_peaks`+wherePeak, key.OrgID, key.StartsAt, key.Key)
		if err != nil {
			return err
		}
		series := tagSeriesIn(key.Key, db.Span{From: key.StartsAt, To: key.StartsAt + week, Width: week})
		err = eachTagSum(ctx, tx, key.OrgID, series, func(sandbox.Facets) bool { return true }, func(value string, part sandbox.Usage) {
			sketch.add(value, part.Cost)
		})
		measured = sketch.highest()
		return err
	})
	if err != nil {
		return err
	}
	return db.Exec(ctx, s.db, "lower a peak", `UPDATE sandbox_weekly_peaks SET measured = ?, measured_at = ?`+wherePeak+` AND measured_at < ?`,
		measured, raised, key.OrgID, key.StartsAt, key.Key, raised)
}
