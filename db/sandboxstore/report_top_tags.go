package sandboxstore

import (
	"context"
	"math/bits"
	"slices"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// TopTags takes the keys one at a time, and skips those that cannot reach the list.
// That spares it from grouping a key such as a run id, which has a great many values that each cost little.
func (r *report) TopTags(ctx context.Context, limit int) (top []sandbox.TagRow, err error) {
	if err := r.requireRuns(ctx, r.Period.From, costsByTag); err != nil {
		return nil, err
	}
	if !r.hasFacetFilterOnly() {
		err := r.eachGroupInRows(ctx, sandbox.GroupPage{Limit: limit}, func(row sandbox.TagRow) error {
			top = append(top, row)
			return nil
		})
		return top, err
	}

	ceilings, err := r.keyCeilings(ctx)
	if err != nil {
		return nil, err
	}
	for _, ceiling := range ceilings {
		var floor pricing.Money
		if len(top) == limit {
			if top[limit-1].Compare(ceiling) < 0 {
				break
			}
			floor = top[limit-1].Cost
		}

		rows, err := topValues(limit, floor, r.scanValues(ctx, ceiling.Key, ""))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			row.Key = ceiling.Key
			top = append(top, row)
		}
		slices.SortFunc(top, sandbox.TagRow.Compare)
		top = top[:min(len(top), limit)]
	}
	return top, nil
}

// keyCeilings returns for each key a row that ranks at least as high as any of its values, highest first.
// No value can cost more than the sum of each week's most expensive one, plus the largest adjustment.
func (r *report) keyCeilings(ctx context.Context) ([]sandbox.TagRow, error) {
	span := r.span()
	rows, err := db.Select[groupRow](ctx, r, "find the most that a tag can cost", `
		SELECT tag_key, `+peakCost+` AS cost FROM sandbox_weekly_peaks WHERE org_id = ? AND starts_at > ? AND starts_at < ?`,
		r.OrgID, span.From-week, span.To)
	if err != nil {
		return nil, err
	}
	adjustments, err := r.largestAdjustments(ctx)
	if err != nil {
		return nil, err
	}

	byKey := map[string]pricing.Money{}
	for _, row := range rows {
		byKey[row.Key] = byKey[row.Key].Plus(row.Cost)
	}
	for key, largest := range adjustments {
		byKey[key] = byKey[key].Plus(largest)
	}

	var ceilings []sandbox.TagRow
	for key, cost := range byKey {
		ceilings = append(ceilings, sandbox.TagRow{Tag: sandbox.Tag{Key: key}, Usage: sandbox.Usage{Cost: cost}})
	}
	slices.SortFunc(ceilings, sandbox.TagRow.Compare)
	return ceilings, nil
}

// largestAdjustments returns for each key an upper bound on what the adjustments add to any one of its values.
func (r *report) largestAdjustments(ctx context.Context) (map[string]pricing.Money, error) {
	counts := map[string]uint{}
	err := r.eachAdjustment(ctx, func(tags packedTags, _ sandbox.Usage) {
		for tag := range tags.all() {
			counts[tag.Key]++
		}
	})
	if err != nil {
		return nil, err
	}

	sketches := map[string]costSketch{}
	for key, count := range counts {
		sketches[key] = make(costSketch, 1<<bits.Len(count))
	}
	err = r.eachAdjustment(ctx, func(tags packedTags, usage sandbox.Usage) {
		for tag := range tags.all() {
			sketches[tag.Key].add(tag.Value, max(usage.Cost, 0))
		}
	})

	largest := map[string]pricing.Money{}
	for key, sketch := range sketches {
		largest[key] = sketch.highest()
	}
	return largest, err
}
