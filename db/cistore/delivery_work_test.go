package cistore_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/db/pricestore"
	"autopilot/domain/background/backgroundtest"
	"autopilot/domain/ci"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// countingStore counts the jobs that its transactions read as a whole run, or write.
type countingStore struct {
	routing.Store
	jobs *int
}

func (s countingStore) Update(ctx context.Context, orgID string, change func(routing.Tx) error) error {
	return s.Store.Update(ctx, orgID, func(tx routing.Tx) error { return change(countingTx{Tx: tx, jobs: s.jobs}) })
}

type countingTx struct {
	routing.Tx
	jobs *int
}

func (tx countingTx) RunJobs(ctx context.Context, key routing.RunKey) ([]routing.Job, error) {
	jobs, err := tx.Tx.RunJobs(ctx, key)
	*tx.jobs += len(jobs)
	return jobs, err
}

func (tx countingTx) ApplyJobChanges(ctx context.Context, changes []routing.JobChange) error {
	*tx.jobs += len(changes)
	return tx.Tx.ApplyJobChanges(ctx, changes)
}

func TestADeliveryTouchesOnlyItsOwnJob(t *testing.T) {
	database := dbtest.SQLite(t)
	prices, err := pricing.NewService(t.Context(), pricestore.New(database), backgroundtest.Group(t), time.Now)
	require.NoError(t, err)

	touched := 0
	stores := cistore.New(database)
	stores.Routing = countingStore{Store: stores.Routing, jobs: &touched}
	f := &fixture{must: require.New(t), ctx: t.Context(), database: database, owner: dbtest.Owner(t, database)}
	f.setNow(epoch)
	f.Services = ci.NewServices(stores, prices, backgroundtest.Group(t), f.now)
	require.NoError(t, f.Settings.SetProvider(f.ctx, f.owner, settings.ProviderInput{Provider: "ubicloud", Connected: new(true)}))

	run := citest.Run{Repository: "acme/api", Path: ".github/workflows/ci.yml", Workflow: "CI", ID: 1, Attempt: 1}
	f.route(scenario{run: run, at: epoch, routed: true})

	const legs = 40
	var jobs []citest.Job
	for i := range legs {
		// Half of the legs are named for their key, and half are linked only by their runner.
		name := fmt.Sprintf([]string{"test (%d)", "Checks on shard %d"}[i%2], i)
		started := epoch.Add(time.Minute)
		jobs = append(jobs, citest.Job{
			Run: run, JobID: int64(i + 1), Name: name, Labels: []string{ubicloud}, Conclusion: "success",
			Created: epoch, Started: started, Completed: started.Add(time.Minute),
		})
		f.deliver(jobs[i].Event("queued"))
	}

	touched = 0
	for _, job := range jobs {
		f.deliver(job.Event("in_progress"), job.Event("completed"))
	}
	require.Equal(t, 2*legs, touched)

	touched = 0
	f.deliver(run.RunEvent("completed"))
	require.Equal(t, 1, touched, "only the placement that no job followed")

	touched = 0
	for _, job := range jobs {
		job.Attempt = 2
		job.JobID += legs
		job.Created = job.Completed.Add(time.Hour)
		f.deliver(job.Event("completed"))
	}
	require.Equal(t, legs, touched)
}

// waitCountingStore counts the waits that are read.
type waitCountingStore struct {
	routing.Store
	read *atomic.Int64
}

func (s waitCountingStore) Waits(ctx context.Context, orgID, runner string, since time.Time) ([]int64, error) {
	waits, err := s.Store.Waits(ctx, orgID, runner, since)
	s.read.Add(int64(len(waits)))
	return waits, err
}

func TestARunnerThatHasJustBecomeBusyIsNotMeasuredForEveryRequest(t *testing.T) {
	database := dbtest.SQLite(t)
	prices, err := pricing.NewService(t.Context(), pricestore.New(database), backgroundtest.Group(t), time.Now)
	require.NoError(t, err)
	var read atomic.Int64
	stores := cistore.New(database)
	stores.Routing = waitCountingStore{Store: stores.Routing, read: &read}
	f := &fixture{must: require.New(t), ctx: t.Context(), database: database, owner: dbtest.Owner(t, database)}
	f.setNow(epoch.Add(time.Hour))
	f.Services = ci.NewServices(stores, prices, backgroundtest.Group(t), f.now)
	route := func() {
		_, err := f.Routing.Route(f.ctx, f.owner, f.request(object{"repository": "acme/api", "default": "ubuntu-24.04"}))
		require.NoError(t, err)
	}

	route()
	var events []routing.Event
	for id := range int64(200) {
		events = append(events, routing.Event{Repository: "acme/api", RunID: 1, Job: &routing.JobEvent{
			ID: id + 1, Name: "test", Labels: []string{"ubuntu-24.04"}, RunnerName: "runner", Stage: routing.Completed, Conclusion: "success",
			Created: epoch, Started: epoch, Completed: epoch.Add(time.Minute),
		}})
	}
	require.NoError(t, f.Routing.RecordPolled(f.ctx, f.owner.Org.ID, events))
	route()
	require.Positive(t, read.Swap(0))
	route()
	require.Zero(t, read.Load())
}
