package cistore_test

import (
	"fmt"
	"iter"
	"slices"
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

// namedRun is the run of an hour, in a workflow whose name differs in every run.
func namedRun(hour int, label string) scenario {
	return passingRun(hour, routing.Workflow{Path: ciPath, Name: fmt.Sprint("Check of pull request ", hour)}, label, time.Minute)
}

// passingRun is the run of an hour, with one job. It is routed if that job is on ubicloud.
func passingRun(hour int, workflow routing.Workflow, label string, length time.Duration) scenario {
	at := epoch.Add(time.Duration(hour) * time.Hour)
	run := citest.Run{Repository: "acme/api", Path: workflow.Path, Workflow: workflow.Name, ID: int64(hour + 1), Attempt: 1}
	job := citest.Job{
		Run: run, JobID: run.ID, Name: "test", Labels: []string{label}, Conclusion: "success", Created: at, Started: at, Completed: at.Add(length),
	}
	s := scenario{run: run, at: at, routed: label == ubicloud}
	if workflow.Path != "" {
		s.deliveries = append(s.deliveries, run.RunEvent("completed"))
	}
	s.deliveries = append(s.deliveries, job.Event("completed"))
	return s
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

		f.play(passingRun(10, routing.Workflow{Name: "Nightly"}, ubicloud, time.Minute))
		require.Equal(t, []string{"4", "2"}, f.runsRevisedBy(first, 2))

		// A job that lacks its path sees only the successes of its own name, so nothing has replaced the first for it.
		f.play(passingRun(11, routing.Workflow{Name: first.run.Workflow}, ubicloud, time.Minute))
		require.Contains(t, f.runsRevisedBy(first, 2), "12")
	})
}

func TestSavingsAreTheSameInEitherOrderWhenRunsAreNamed(t *testing.T) {
	const hours = 60 // more successes than a median counts
	var runs []scenario
	for hour := range hours {
		workflow := routing.Workflow{Path: ciPath, Name: fmt.Sprint("Check of pull request ", hour)}
		if hour < 6 {
			workflow.Name = "Deploy"
		}
		runs = append(runs, passingRun(hour, workflow, []string{hosted, ubicloud}[hour%2], time.Duration(hours-hour)*50*time.Second))
	}
	histories := map[string][]scenario{
		"every path known":   runs,
		"a move has no path": append(slices.Clone(runs), passingRun(hours, routing.Workflow{Name: "Deploy"}, ubicloud, time.Minute)),
	}

	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		newFixture := newFixtures(t, database)
		for name, runs := range histories {
			jobsAfter := func(order iter.Seq2[int, scenario]) []scannedJob {
				f := newFixture(t)
				for _, run := range runs {
					f.route(run)
				}
				for _, run := range order {
					f.deliver(run.deliveries...)
				}
				return f.scan()
			}
			want := jobsAfter(slices.All(runs))
			require.True(t, slices.ContainsFunc(want, func(job scannedJob) bool { return job.Saved > 0 }), name)
			require.ElementsMatch(t, want, jobsAfter(slices.Backward(runs)), name)
		}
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
