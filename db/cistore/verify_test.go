package cistore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain/ci/routing"
)

func TestVerifyAllowsPurgedJobsButNoJobThatReportsGetWrong(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		ctx := t.Context()
		var total routing.Totals
		for range 2 {
			var changes []routing.JobChange
			for id := 100; id < 20_000; id += 100 {
				job := finishedJob(id, time.Minute)
				changes = append(changes, routing.JobChange{After: job})
				total = total.Plus(job.Totals, 1)
			}
			require.NoError(t, cistore.New(database).Routing.Update(ctx, dbtest.Owner(t, database).Org.ID, func(tx routing.Tx) error {
				return tx.ApplyJobChanges(ctx, changes)
			}))
		}
		figures, err := cistore.Verify(ctx, database)
		require.NoError(t, err)
		require.Equal(t, cistore.Figures{Stored: total, Reported: total, Charted: total.Cost}, figures)

		require.NoError(t, db.Exec(ctx, database, "purge jobs", `DELETE FROM ci_jobs WHERE cost <= 1000`))
		figures, err = cistore.Verify(ctx, database)
		require.NoError(t, err)
		require.Equal(t, total, figures.Reported)
		require.Equal(t, total.Jobs-20, figures.Stored.Jobs)

		require.NoError(t, db.Exec(ctx, database, "alter a job", `UPDATE ci_jobs SET cost = cost + 1 WHERE run_id = '19900'`))
		_, err = cistore.Verify(ctx, database)
		require.ErrorContains(t, err, "reports differ from job 1 of run 19900 in acme/api")
	})
}
