package queue_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/db/queue"
	"autopilot/domain/background"
	"autopilot/domain/background/backgroundtest"
	"autopilot/domain/task"
)

const kind task.Kind = "test"

var quick = queue.Options{PollInterval: 2 * time.Millisecond, FirstRetry: time.Millisecond}

func enqueue(t *testing.T, database *db.DB, keys ...string) {
	t.Helper()
	require.NoError(t, database.Write(t.Context(), func(tx db.Tx) error {
		for _, key := range keys {
			require.NoError(t, queue.Enqueue(t.Context(), tx, task.Task{Kind: kind, OrgID: "org", Key: key}))
		}
		return nil
	}))
}

func startWorker(t *testing.T, database *db.DB, options queue.Options, handler task.Handler) (*queue.Worker, *background.Group) {
	worker := queue.NewWorker(database, options)
	worker.Handle(kind, handler)
	group := backgroundtest.Group(t)
	worker.Start(group)
	return worker, group
}

// awaitTasks waits until count tasks meet an SQL condition.
func awaitTasks(t *testing.T, database *db.DB, count int, condition string) {
	t.Helper()
	require.Eventually(t, func() bool {
		found, err := db.Get[int](t.Context(), database, "count tasks", `SELECT COUNT(*) FROM tasks WHERE `+condition)
		return err == nil && found == count
	}, time.Minute, 2*time.Millisecond, "%d tasks where %s", count, condition)
}

func TestATaskIsRolledBackWithItsTransaction(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		failure := errors.New("halfway")
		require.ErrorIs(t, database.Write(t.Context(), func(tx db.Tx) error {
			require.NoError(t, queue.Enqueue(t.Context(), tx, task.Task{Kind: kind}))
			return failure
		}), failure)
		awaitTasks(t, database, 0, "true")
	})
}

func TestTwoServersRunEachTaskOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		var keys, ran []string
		for i := range 30 {
			keys = append(keys, fmt.Sprint(i))
		}
		enqueue(t, database, append(keys, keys...)...)

		var mu sync.Mutex
		for range 2 {
			startWorker(t, database, quick, func(_ context.Context, t task.Task) error {
				mu.Lock()
				defer mu.Unlock()
				ran = append(ran, t.Key)
				return nil
			})
		}
		awaitTasks(t, database, 0, "true")
		mu.Lock()
		defer mu.Unlock()
		require.ElementsMatch(t, keys, ran)
	})
}

func TestTasksThatFailPanicOrNeverFinishStarveNoOther(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		enqueue(t, database, "fails", "panics", "long 1", "long 2", "long 3", "long 4")
		enqueue(t, database, "works")
		var mended atomic.Bool
		startWorker(t, database, quick, func(_ context.Context, t task.Task) error {
			switch {
			case mended.Load(), t.Key == "works":
				return nil
			case t.Key == "fails":
				return errors.New("bad row")
			case t.Key == "panics":
				panic("bad row")
			}
			return task.ErrUnfinished
		})
		awaitTasks(t, database, 0, "task_key = 'works'")
		awaitTasks(t, database, 2, "failures > 1 AND last_error LIKE '%bad row%'")

		mended.Store(true)
		awaitTasks(t, database, 0, "true")
	})
}

func TestAFailedTaskWaitsForItsRetryUnlessItIsEnqueuedAgain(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		var runs atomic.Int64
		enqueue(t, database, "fails")
		worker, _ := startWorker(t, database, queue.Options{PollInterval: time.Millisecond, FirstRetry: time.Hour}, func(_ context.Context, t task.Task) error {
			if t.Key == "fails" && runs.Add(1) == 1 {
				return errors.New("bad row")
			}
			return nil
		})
		awaitTasks(t, database, 1, "failures = 1")
		enqueue(t, database, "later")
		awaitTasks(t, database, 0, "task_key = 'later'")
		require.EqualValues(t, 1, runs.Load())
		require.NoError(t, testutil.CollectAndCompare(worker.Metrics(), strings.NewReader(`
			# HELP autopilot_tasks Background tasks in the queue that all servers share.
			# TYPE autopilot_tasks gauge
			autopilot_tasks{kind="test",state="retrying"} 1
		`), "autopilot_tasks"))
		require.Equal(t, 2, testutil.CollectAndCount(worker.Metrics(), "autopilot_task_duration_seconds"), "failed and done")

		enqueue(t, database, "fails")
		awaitTasks(t, database, 0, "true")
	})
}

func TestATaskEnqueuedWhileItRunsRunsOnceMore(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		var runs atomic.Int64
		enqueue(t, database, "a")
		startWorker(t, database, quick, func(ctx context.Context, again task.Task) error {
			if runs.Add(1) > 1 {
				return nil
			}
			return database.Write(ctx, func(tx db.Tx) error { return queue.Enqueue(ctx, tx, again) })
		})
		awaitTasks(t, database, 0, "true")
		require.EqualValues(t, 2, runs.Load())
	})
}

func TestALeaseKeepsATaskFromOthersUntilItRunsOut(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		enqueue(t, database, "alive", "dead")
		require.NoError(t, db.Exec(t.Context(), database, "lease tasks",
			`UPDATE tasks SET lease_id = 'another server', leased_until = CASE WHEN task_key = 'dead' THEN 1 ELSE CAST(? AS BIGINT) END`,
			time.Now().Add(time.Hour).UnixMilli()))
		startWorker(t, database, quick, func(_ context.Context, taken task.Task) error {
			assert.Equal(t, "dead", taken.Key)
			return nil
		})
		awaitTasks(t, database, 0, "task_key = 'dead'")
		awaitTasks(t, database, 1, "lease_id = 'another server'")
	})
}

func TestAHandlerKeepsItsLeaseAndIsStoppedIfItLosesIt(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		const lease = 600 * time.Millisecond
		enqueue(t, database, "a")
		stopped := make(chan struct{})
		stop := sync.OnceFunc(func() { close(stopped) })
		startWorker(t, database, queue.Options{Lease: lease}, func(ctx context.Context, _ task.Task) error {
			<-ctx.Done()
			stop()
			return ctx.Err()
		})
		awaitTasks(t, database, 1, "lease_id <> ''")
		awaitTasks(t, database, 1, fmt.Sprint("leased_until > ", time.Now().Add(lease).UnixMilli()))

		require.NoError(t, db.Exec(t.Context(), database, "take over",
			`UPDATE tasks SET lease_id = 'another server', leased_until = ?`, time.Now().Add(time.Hour).UnixMilli()))
		<-stopped
		awaitTasks(t, database, 1, "lease_id = 'another server' AND failures = 0")
	})
}

func TestAStoppingServerHandsItsTaskBackWithoutAFailure(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		enqueue(t, database, "a")
		running := make(chan struct{})
		_, group := startWorker(t, database, quick, func(ctx context.Context, _ task.Task) error {
			close(running)
			<-ctx.Done()
			return ctx.Err()
		})
		<-running
		group.Stop()
		awaitTasks(t, database, 1, "lease_id = '' AND failures = 0")
	})
}

func TestAPeriodicTaskRunsOncePerPeriodAcrossServers(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		enqueue(t, database, "of a kind that these servers do not know")
		var hourly, frequent atomic.Int64
		for range 2 {
			worker := queue.NewWorker(database, quick)
			for name, c := range map[task.Kind]struct {
				period time.Duration
				runs   *atomic.Int64
			}{"hourly": {time.Hour, &hourly}, "frequent": {time.Millisecond, &frequent}} {
				worker.Every(c.period, name, func(context.Context) error {
					c.runs.Add(1)
					return nil
				})
			}
			worker.Start(backgroundtest.Group(t))
		}
		require.Eventually(t, func() bool { return hourly.Load() > 0 && frequent.Load() > 5 }, time.Minute, time.Millisecond)
		require.EqualValues(t, 1, hourly.Load())
		awaitTasks(t, database, 1, "kind = 'test' AND failures = 0 AND lease_id = ''")
	})
}

func TestAPoolThatHangsHoldsUpNoOtherKind(t *testing.T) {
	const other task.Kind = "other"
	database := dbtest.SQLite(t)
	worker := queue.NewWorker(database, quick)
	worker.HandleInPool(5, kind, func(ctx context.Context, _ task.Task) error {
		<-ctx.Done()
		return ctx.Err()
	})
	worker.Handle(other, func(context.Context, task.Task) error { return task.RunAfter(time.Hour) })
	enqueue(t, database, "a", "b", "c", "d", "e", "f")
	worker.Start(backgroundtest.Group(t))
	awaitTasks(t, database, 5, `lease_id <> ''`)

	require.NoError(t, database.Write(t.Context(), func(tx db.Tx) error { return queue.Enqueue(t.Context(), tx, task.Task{Kind: other}) }))
	awaitTasks(t, database, 1, fmt.Sprintf(`kind = 'other' AND failures = 0 AND run_at > %d`, time.Now().Add(time.Hour/2).UnixMilli()))
	awaitTasks(t, database, 5, `lease_id <> ''`)
}
