package sandboxstore

import (
	"context"
	"fmt"
	"maps"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

// Verify works out every kept sum again from the sandboxes, a day at a time, and fails if one differs.
// It returns the final totals of all organizations together.
func (s *Store) Verify(ctx context.Context) (all sandbox.Totals, err error) {
	err = s.db.Read(ctx, func(tx db.Tx) error {
		days, err := db.Select[bucketRow](ctx, tx, "list days with sandboxes", `
			SELECT org_id, started_at - started_at % ? AS starts_at FROM sandboxes
			UNION SELECT org_id, starts_at FROM sandbox_sums WHERE width_ms = ?`, day, day)
		for i := 0; err == nil && i < len(days); i++ {
			var totals sandbox.Totals
			totals, err = verifyDay(ctx, tx, days[i].OrgID, days[i].StartsAt)
			all = all.Add(totals)
		}
		return err
	})
	return all, err
}

func verifyDay(ctx context.Context, tx db.Tx, orgID string, start int64) (all sandbox.Totals, err error) {
	left := newRollups() // the sandboxes less the kept sums
	err = db.Each(ctx, tx, "list a day's sandboxes", func(row sandboxRow) error {
		r := row.record()
		left.add(r, r.FinalTotals())
		all = all.Add(r.FinalTotals())
		return nil
	}, selectSandboxes+"FROM sandboxes s WHERE org_id = ? AND started_at >= ? AND started_at < ?", orgID, start, start+day)
	if err != nil {
		return all, err
	}
	differs := fmt.Errorf("the sums of organization %s differ from its sandboxes on the day from Unix time %d", orgID, start/1000)
	const inDay = " WHERE org_id = ? AND width_ms IN (?, ?, ?) AND starts_at >= ? AND starts_at < ?"
	args := []any{orgID, day, hour, quarterHour, start, start + day}

	err = db.Each(ctx, tx, "list provider rollups", func(row providerRollupRow) error {
		return strikeOut(left.providers[bucket{width: row.WidthMS, start: row.StartsAt}], row.Provider, row.totals(), differs)
	}, "SELECT width_ms, starts_at, provider, "+totalColumns+" FROM sandbox_sums"+inDay, args...)
	if err != nil {
		return all, err
	}
	err = db.Each(ctx, tx, "list tag rollups", func(row tagRollupRow) error {
		return strikeOut(left.tags[bucket{width: row.WidthMS, start: row.StartsAt}], row.slot(), sandbox.Usage(row.usageRow), differs)
	}, "SELECT width_ms, starts_at, tag_key, tag_value, pooled, "+usageColumns+" FROM sandbox_tag_sums"+inDay, args...)

	maps.DeleteFunc(left.providers, func(_ bucket, sums map[string]sandbox.Totals) bool { return len(sums) == 0 })
	maps.DeleteFunc(left.tags, func(_ bucket, sums tagSums) bool { return len(sums) == 0 })
	if err == nil && len(left.providers)+len(left.tags) > 0 {
		return all, differs
	}
	return all, err
}

func strikeOut[K, V comparable](expected map[K]V, key K, kept V, differs error) error {
	if expected[key] != kept {
		return differs
	}
	delete(expected, key)
	return nil
}
