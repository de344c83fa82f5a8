package cistore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

func finishedJob(id int, run time.Duration) routing.Job {
	started := epoch.Add(time.Duration(id) * time.Second)
	return routing.Job{
		Run: routing.RunKey{Repository: "acme/api", ID: fmt.Sprint(id)}, ID: "1", At: started, Group: fmt.Sprint("job", id%3), Increment: time.Minute,
		Report: routing.JobReport{
			Stage: routing.Completed, HadRunner: true, Conclusion: "success", Created: epoch, Started: started, Completed: started.Add(run),
		},
		Totals: routing.Totals{Jobs: 1, RunMS: run.Milliseconds(), Cost: pricing.Money(id), Saved: pricing.Money(-id % 2)},
	}
}

func TestABusyQuarterHourStaysExactThroughChangesAndARepacking(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		owner := dbtest.Owner(t, database)
		stores := cistore.New(database)
		random := rand.New(rand.NewPCG(1, 2))
		jobs := map[int]routing.Job{}
		for range 12 {
			var changes []routing.JobChange
			for _, id := range random.Perm(1000)[:200] {
				change := routing.JobChange{Before: jobs[id], After: finishedJob(id, time.Duration(random.IntN(1<<random.IntN(31)))*time.Millisecond)}
				jobs[id] = change.After
				if change.Before.ID != "" && random.IntN(4) == 0 {
					change.After = routing.Job{}
					delete(jobs, id)
				}
				changes = append(changes, change)
			}
			require.NoError(t, stores.Routing.Update(t.Context(), owner.Org.ID, func(tx routing.Tx) error { return tx.ApplyJobChanges(t.Context(), changes) }))
		}

		var totals routing.Totals
		var runs []int64
		for _, job := range jobs {
			totals = totals.Plus(job.Totals, 1)
			runs = append(runs, job.RunMS)
		}
		slices.Sort(runs)
		p95 := runs[slices.IndexFunc(runs, func(ms int64) bool { return 100*countUpTo(runs, ms) >= 95*len(runs) })]
		want := reports.Spread{Count: totals.Jobs, Median: domain.MedianDuration(runs), P95: time.Duration(p95) * time.Millisecond}

		requireExact := func() {
			report, err := reports.NewService(stores.Reports, func() time.Time { return epoch.Add(time.Hour) }).Report(t.Context(), owner, reports.Query{})
			require.NoError(t, err)
			require.Equal(t, totals, report.Totals)
			require.Equal(t, want, report.Stats.Run)
		}
		requireExact()
		largest, err := db.Get[int](t.Context(), database, "measure chunks", `SELECT max(length(charges)) FROM ci_charges`)
		require.NoError(t, err)
		require.Less(t, largest, 4000)

		require.NoError(t, db.Exec(t.Context(), database, "ask for a repacking", `INSERT INTO ci_unpacked_organizations VALUES (?)`, owner.Org.ID))
		require.NoError(t, cistore.FinishUpgrade(t.Context(), database))
		requireExact()

		// A job whose charge is missing can still be changed, which repairs its quarter hour.
		require.NoError(t, db.Exec(t.Context(), database, "lose charges", `DELETE FROM ci_charges WHERE start_at = ?`, epoch.Truncate(15*time.Minute).UnixMilli()))
		before := jobs[slices.Min(slices.Collect(maps.Keys(jobs)))]
		after := before
		after.Group = "renamed"
		require.NoError(t, stores.Routing.Update(t.Context(), owner.Org.ID, func(tx routing.Tx) error {
			return tx.ApplyJobChanges(t.Context(), []routing.JobChange{{Before: before, After: after}})
		}))
		requireExact()
	})
}

func countUpTo(sorted []int64, limit int64) int {
	count, _ := slices.BinarySearch(sorted, limit+1)
	return count
}
