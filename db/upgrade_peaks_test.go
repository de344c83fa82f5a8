package db_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
)

const versionWithDailyPeaks = 33

func TestAnUpgradeAddsDailyPeaksUpByWeek(t *testing.T) {
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		const day, week = 86_400_000, 7 * 86_400_000
		ctx := t.Context()
		old, err := db.OpenAt(ctx, target, versionWithDailyPeaks)
		require.NoError(t, err)
		for _, row := range [][]any{
			{3000 * week, "run", 50, 7, 50},
			{3000*week + 6*day, "run", 40, 5, 30},
			{3000*week + 6*day, "team", 9, 0, 0},
			{3001 * week, "run", 3, 2, 3},
			{3002 * week, "absurd", int64(9e18), 0, 0},
			{3002*week + day, "absurd", int64(9e18), 0, 0},
		} {
			require.NoError(t, db.Exec(ctx, old, "add a peak",
				`INSERT INTO sandbox_tag_peaks (org_id, starts_at, tag_key, raised, measured, measured_at) VALUES ('org', ?, ?, ?, ?, ?)`, row...))
		}
		require.NoError(t, old.Close())

		type peak struct {
			Week int64
			Key  string
			Cost int64
		}
		peaks, err := db.Select[peak](ctx, dbtest.Open(t, target), "list peaks", `
			SELECT starts_at / 604800000 AS week, tag_key AS key, measured + raised - measured_at AS cost FROM sandbox_weekly_peaks ORDER BY 1, 2`)
		require.NoError(t, err)
		require.Equal(t, []peak{{3000, "run", 7 + 15}, {3000, "team", 9}, {3001, "run", 2}, {3002, "absurd", 4e18}}, peaks)
	})
}
