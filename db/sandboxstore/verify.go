package sandboxstore

import (
	"context"
	"fmt"
	"maps"
	"time"

	"autopilot/db"
	"autopilot/db/packed"
	"autopilot/db/purge"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// Verify works out every rollup again from the runs, a day at a time, and fails if one differs.
// It passes over the rollups that begin in purged time, whose runs are gone. It returns the final totals of all runs, those too.
func (s *Store) Verify(ctx context.Context) (all sandbox.Totals, err error) {
	err = s.db.Read(ctx, func(tx db.Tx) error {
		days, err := db.Select[bucketRow](ctx, tx, "list days with runs", `
			SELECT org_id, started_at - started_at % ? AS starts_at FROM sandbox_runs
			UNION SELECT org_id, starts_at - starts_at % ? FROM sandbox_rollups ORDER BY 1, 2`, day, day)
		if err != nil {
			return err
		}

		v := verifier{tx: tx, expected: newRollups()}
		for i, d := range days {
			isOrgsLast := i == len(days)-1 || days[i+1].OrgID != d.OrgID
			if err := v.verifyDay(ctx, d, isOrgsLast); err != nil {
				return err
			}
		}

		rolledUp, err := db.Select[facetRollupRow](ctx, tx, "sum the rollups",
			"SELECT "+allFacets+", "+sumsOfRollups+" FROM sandbox_rollups r WHERE width_ms = ? AND state <> 'voided' GROUP BY "+allFacets, day)
		all = v.liveTotals
		for _, row := range rolledUp {
			all = all.Add(sandbox.Facets(row.facetsRow).StartedTotals(sandbox.Sums(row.sumsRow)))
		}
		return err
	})
	return all, err
}

type verifier struct {
	tx db.Tx
	// expected holds the rollups of the runs read so far, less those found stored. Carry-overs into later days wait in it.
	expected   rollups
	packed     fingerprint // of the organization's runs so far
	liveTotals sandbox.Totals
}

func (v *verifier) verifyDay(ctx context.Context, d bucketRow, isOrgsLast bool) error {
	horizon, err := purge.Horizon(ctx, v.tx, d.OrgID, spend.Sandboxes)
	if err != nil {
		return err
	}
	keptFrom := millisOrZero(horizon.Time)

	end := d.StartsAt + day
	differs := fmt.Errorf("the sums of organization %s differ from its sandboxes on %s", d.OrgID, time.UnixMilli(d.StartsAt).UTC().Format(time.DateOnly))
	err = db.Each(ctx, v.tx, "list a day's runs", func(row runRow) error { return v.addRun(row, differs) },
		`SELECT `+runsTable.Columns()+` FROM sandbox_runs WHERE org_id = ? AND started_at >= ? AND started_at < ?`, d.OrgID, d.StartsAt, end)
	if err != nil {
		return err
	}

	maps.DeleteFunc(v.expected.facets, func(key facetKey, _ sandbox.Sums) bool { return key.StartsAt < keptFrom })
	v.fingerprintExpected(keptFrom)

	inDay := sql("WHERE org_id = ? AND width_ms IN (?, ?, ?, ?) AND starts_at >= ? AND starts_at < ?",
		d.OrgID, day, hour, quarterHour, carryOver, max(d.StartsAt, keptFrom), end)
	err = db.Each(ctx, v.tx, "list a day's rollups", func(row facetRollupRow) error {
		row.OrgID = ""
		return strikeOut(v.expected.facets, row.facetKey, sandbox.Sums(row.sumsRow), differs)
	}, "SELECT "+facetRollups.Columns()+" FROM sandbox_rollups "+inDay.text, inDay.args...)
	if err != nil {
		return err
	}

	for key := range v.expected.facets {
		if key.StartsAt < end || isOrgsLast {
			return differs
		}
	}
	if isOrgsLast {
		return v.verifySegments(ctx, d.OrgID, keptFrom)
	}
	return nil
}

// fingerprint stands for the entries of some series. It is linear, so it is the same however they are split into segments.
type fingerprint packed.Sums

func (f *fingerprint) add(series string, segment []byte) error {
	entries := packed.NewReader(segment)
	for entries.Next() {
		weight := int64(hashOf(series+"\x00"+string(entries.Key)) | 1)
		for i, sum := range entries.Sums {
			f[i] += weight * sum
		}
	}
	return entries.Err()
}

// fingerprintExpected empties the expected tag sums and live runs, of which a week's could be too many to hold.
func (v *verifier) fingerprintExpected(keptFrom int64) {
	maps.DeleteFunc(v.expected.tags, func(series tagSeries, _ map[string]packed.Sums) bool { return series.startsAt < keptFrom })
	for _, change := range append(v.expected.tags.changes(), v.expected.live.changes()...) {
		_ = v.packed.add(change.series, change.sums) // it was packed just now
	}
	clear(v.expected.tags)
	clear(v.expected.live)
}

func (v *verifier) verifySegments(ctx context.Context, orgID string, keptFrom int64) error {
	var stored fingerprint
	err := db.Each(ctx, v.tx, "list segments", func(row segmentRow) error {
		if series, isTag := parseTagSeries(row.Series); isTag && series.startsAt < keptFrom {
			return nil
		}
		return stored.add(row.Series, row.Sums)
	}, `SELECT series, sums FROM sandbox_segments WHERE org_id = ?`, orgID)
	if err == nil && stored != v.packed {
		err = fmt.Errorf("the sums by tag or the live runs of organization %s differ from its sandboxes", orgID)
	}
	v.packed = fingerprint{}
	return err
}

func (v *verifier) addRun(row runRow, differs error) error {
	run, err := row.run()
	if err != nil {
		return err
	}
	if again := newRunRow(row.OrgID, row.SandboxSeq, run); again.derivedRun != row.derivedRun || again.State != row.State {
		return differs
	}
	v.expected.add(run, 1)
	if final := run.FinalCharge(); row.LengthClass == live && !run.Voided {
		v.liveTotals = v.liveTotals.Add(final.StartedTotals(final.Sums))
	}
	return nil
}

func strikeOut[K, V comparable](expected map[K]V, key K, stored V, differs error) error {
	if expected[key] != stored {
		return differs
	}
	delete(expected, key)
	return nil
}
