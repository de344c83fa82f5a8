package sandboxstore

import (
	"context"
	"slices"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// TopTags takes the keys one at a time, and skips those that cannot reach the list.
// That spares it from grouping a key such as a run id, which has a great many values that each cost little.
func (r *report) TopTags(ctx context.Context, limit int) (top []sandbox.TagRow, err error) {
	if err := r.requireRuns(ctx, r.Period.From, "Costs by tag"); err != nil {
		return nil, err
	}

	keep := func(row sandbox.TagRow) error {
		top = append(top, row)
		return nil
	}
	if !r.canUseTagRollups() {
		err := r.EachGroup(ctx, sandbox.GroupPage{Limit: limit}, keep)
		return top, err
	}

	ceilings, err := r.keyCeilings(ctx)
	if err != nil {
		return nil, err
	}
	for _, ceiling := range ceilings {
		if len(top) == limit && top[limit-1].Compare(ceiling) < 0 {
			break
		}
		if err := r.EachGroup(ctx, sandbox.GroupPage{Key: ceiling.Key, Limit: limit}, keep); err != nil {
			return nil, err
		}
		slices.SortFunc(top, sandbox.TagRow.Compare)
		top = top[:min(len(top), limit)]
	}
	return top, nil
}

// keyCeilings returns for each key a row that ranks at least as high as any of its values, highest first.
// No value can cost more than the sum of each day's most expensive one, plus the largest adjustment.
func (r *report) keyCeilings(ctx context.Context) ([]sandbox.TagRow, error) {
	span := r.span()
	rows, err := db.Select[groupRow](ctx, r, "find the most that a tag can cost", `
		SELECT tag_key, `+sumsOf("cost")+` FROM sandbox_tag_peaks WHERE org_id = ? AND starts_at > ? AND starts_at < ? GROUP BY tag_key`,
		r.OrgID, span.From-day, span.To)
	if err != nil {
		return nil, err
	}
	adjustments, err := r.tagAdjustments(ctx)
	if err != nil {
		return nil, err
	}

	byKey := map[string]pricing.Money{}
	for _, row := range rows {
		byKey[row.Key] = row.Cost
	}
	for key, values := range adjustments {
		var largest pricing.Money
		for _, usage := range values {
			largest = max(largest, usage.Cost)
		}
		byKey[key] += largest
	}

	var ceilings []sandbox.TagRow
	for key, cost := range byKey {
		ceilings = append(ceilings, sandbox.TagRow{Tag: sandbox.Tag{Key: key}, Usage: sandbox.Usage{Cost: cost}})
	}
	slices.SortFunc(ceilings, sandbox.TagRow.Compare)
	return ceilings, nil
}

type peakRow struct {
	tagKeyDay
	Cost pricing.Money `db:"cost"`
}

var peaksTable = db.NewTable[peakRow]("sandbox_tag_peaks")

// raisePeaks keeps each key's daily peak at or above the rollups that have just been changed.
func raisePeaks(ctx context.Context, tx db.Tx, changed []tagRollupRow) error {
	values := map[tagKeyDay][]string{}
	for _, row := range changed {
		if row.WidthMS == day {
			key := tagKeyDay{OrgID: row.OrgID, StartsAt: row.StartsAt, Key: row.Key}
			values[key] = append(values[key], row.Value)
		}
	}

	var peaks []peakRow
	for key, values := range values {
		costs, err := db.SelectIn[pricing.Money](ctx, tx, "find the most that a tag has cost", values,
			`SELECT MAX(cost) FROM sandbox_tag_rollups WHERE org_id = ? AND width_ms = ? AND starts_at = ? AND tag_key = ? AND tag_value IN`,
			key.OrgID, day, key.StartsAt, key.Key)
		if err != nil {
			return err
		}
		peaks = append(peaks, peakRow{tagKeyDay: key, Cost: slices.Max(costs)})
	}
	_, err := peaksTable.InsertOr(ctx, tx,
		`ON CONFLICT (org_id, starts_at, tag_key) DO UPDATE SET cost = excluded.cost WHERE excluded.cost > sandbox_tag_peaks.cost`, peaks...)
	return err
}
