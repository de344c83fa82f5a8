package cistore_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/handlers/github"
)

const ciPath = ".github/workflows/ci.yml"

// namedRun is the run of an hour, in a workflow whose name differs in every run. It is routed if its job is on ubicloud.
func namedRun(hour int, label string) scenario {
	at := epoch.Add(time.Duration(hour) * time.Hour)
	run := citest.Run{Repository: "acme/api", Path: ciPath, Workflow: fmt.Sprint("Check of pull request ", hour), ID: int64(hour + 1), Attempt: 1}
	job := citest.Job{
		Run: run, JobID: run.ID, Name: "test", Labels: []string{label}, Conclusion: "success",
		Created: at, Started: at.Add(time.Second), Completed: at.Add(time.Minute),
	}
	return scenario{run: run, at: at, routed: label == ubicloud, deliveries: []citest.Delivery{run.RunEvent("completed"), job.Event("completed")}}
}

func (f *fixture) play(s scenario) {
	f.route(s)
	f.deliver(s.deliveries...)
}

// runsRevisedBy returns the runs whose savings depend on a run's success on the default, if only so many successes count.
func (f *fixture) runsRevisedBy(s scenario, few int) (runs []string) {
	workflow := routing.Workflow{Path: s.run.Path, Name: s.run.Workflow}
	success := routing.JobOnRunner{Repository: s.run.Repository, Workflow: workflow, Name: "test", Runner: hosted}
	f.must.NoError(cistore.New(f.database).Routing.Update(f.ctx, f.owner.Org.ID, func(tx routing.Tx) error {
		jobs, err := tx.MovedJobsAfter(f.ctx, success, s.at.Add(time.Minute), few)
		runs = domain.Map(jobs, func(j routing.Job) string { return j.Run.ID })
		return err
	}))
	return runs
}

func TestLaterSuccessesReplaceOneWhateverTheirRunsAreNamed(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		f := newFixtures(t, database)(t)
		for hour := range 10 {
			f.play(namedRun(hour, []string{hosted, ubicloud}[hour%2]))
		}
		first := namedRun(0, hosted)
		require.Equal(t, []string{"4", "2"}, f.runsRevisedBy(first, 2))

		// A job that lacks its path sees only the successes of its own name, so none of those has replaced the first for it.
		pathless := namedRun(10, ubicloud)
		pathless.run.Path = ""
		pathless.run.Workflow = first.run.Workflow
		f.route(pathless)
		f.deliver(citest.Job{
			Run: pathless.run, JobID: 11, Name: "test", Labels: []string{ubicloud}, Conclusion: "success",
			Created: pathless.at, Started: pathless.at, Completed: pathless.at.Add(time.Minute),
		}.Event("completed"))
		require.Contains(t, f.runsRevisedBy(first, 2), "11")
	})
}

// BenchmarkImportBeforeMovedJobs imports 1,000 runs of one job, which 1,000 moved runs have followed.
func BenchmarkImportBeforeMovedJobs(b *testing.B) {
	const runs = 1000
	labels := map[string]func(hour int) string{
		"one label":    func(int) string { return hosted },
		"a label each": func(hour int) string { return fmt.Sprintf("runs-on=%d/runner=8cpu-linux-x64", hour) },
	}
	for name, label := range labels {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				f := newFixtures(b, dbtest.SQLite(b))(b)
				var events []routing.Event
				for i := range runs {
					f.play(namedRun(runs+i, ubicloud))
					hour := runs - 1 - i // an import goes back in time
					for _, d := range namedRun(hour, label(hour)).deliveries {
						event, err := github.ParseDelivery(d.Event, d.Body)
						require.NoError(b, err)
						events = append(events, event)
					}
				}

				b.StartTimer()
				require.NoError(b, f.Routing.RecordPolled(f.ctx, f.owner.Org.ID, events))
			}
		})
	}
}
