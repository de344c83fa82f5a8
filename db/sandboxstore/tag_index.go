package sandboxstore

import (
	"context"
	"slices"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

type runTagRow struct {
	OrgID     string `db:"org_id"`
	Key       string `db:"tag_key"`
	Value     string `db:"tag_value"`
	StartedAt int64  `db:"started_at"`
	Provider  string `db:"provider"`
	SandboxID string `db:"sandbox_id"`
}

type tagKeyBucket struct {
	OrgID    string `db:"org_id"`
	StartsAt int64  `db:"starts_at"`
	Key      string `db:"tag_key"`
}

type tagKeyRow struct {
	tagKeyBucket
	Runs int64 `db:"runs"`
}

var (
	runTagsTable = db.NewTable[runTagRow]("sandbox_run_tags")
	tagKeysTable = db.NewTable[tagKeyRow]("sandbox_tag_keys", "org_id", "starts_at", "tag_key")
)

// indexTags keeps the runs of each tag, and the keys in use on each day, in step with changes.
func (tx *orgTx) indexTags(ctx context.Context, changes []sandbox.RunChange) error {
	var added, removed []runTagRow
	for _, change := range changes {
		added = append(added, tx.tagsOnlyOn(change.After, change.Before)...)
		removed = append(removed, tx.tagsOnlyOn(change.Before, change.After)...)
	}
	for _, row := range removed {
		err := db.Exec(ctx, tx, "delete a run's tag", `
			DELETE FROM sandbox_run_tags WHERE org_id = ? AND tag_key = ? AND tag_value = ? AND started_at = ? AND provider = ? AND sandbox_id = ?`,
			row.OrgID, row.Key, row.Value, row.StartedAt, row.Provider, row.SandboxID)
		if err != nil {
			return err
		}
	}
	if err := runTagsTable.Insert(ctx, tx.Tx, added...); err != nil {
		return err
	}

	counts := map[tagKeyBucket]int64{}
	for _, row := range added {
		counts[row.keyDay()]++
	}
	for _, row := range removed {
		counts[row.keyDay()]--
	}
	var keys []tagKeyRow
	for key, runs := range counts {
		keys = append(keys, tagKeyRow{tagKeyBucket: key, Runs: runs})
	}
	return tagKeysTable.Increment(ctx, tx.Tx, keys...)
}

// tagsOnlyOn returns the tags that run has and other lacks. Either may be nil.
func (tx *orgTx) tagsOnlyOn(run, other *sandbox.Run) (rows []runTagRow) {
	if run == nil {
		return nil
	}
	for _, tag := range run.Tags {
		if other == nil || !slices.Contains(other.Tags, tag) {
			rows = append(rows, runTagRow{
				OrgID:     tx.orgID,
				Key:       tag.Key,
				Value:     tag.Value,
				StartedAt: run.StartedAt.UnixMilli(),
				Provider:  run.Provider,
				SandboxID: run.ID,
			})
		}
	}
	return rows
}

func (row runTagRow) keyDay() tagKeyBucket {
	return tagKeyBucket{OrgID: row.OrgID, StartsAt: db.FloorTo(row.StartedAt, day), Key: row.Key}
}

func (s *Store) TagKeys(ctx context.Context, orgID string, period domain.Period, limit int) ([]string, error) {
	within := db.SpanOf(period)
	return db.Select[string](ctx, s.db, "list tag keys", `
		SELECT tag_key FROM sandbox_tag_keys WHERE org_id = ? AND starts_at < ? GROUP BY tag_key HAVING SUM(runs) > 0
		ORDER BY SUM(CASE WHEN starts_at > ? THEN runs ELSE 0 END) DESC, MAX(starts_at) DESC, tag_key LIMIT ?`,
		orgID, within.To, within.From-day, limit)
}
