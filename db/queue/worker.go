// Package queue is the durable queue of background work. It lives in one table, and every server works on it.
//
// A server claims a task with a lease, which it renews while the handler runs. If the server dies, the lease runs out
// and another takes over. A task that fails is retried with exponential backoff, and holds up no other.
// Leases and retries go by the real clock and not the domain's, which tests and the demo stop.
package queue

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/background"
	"autopilot/domain/task"
)

const (
	concurrency   = 4
	maxBackoff    = 5 * time.Minute
	maxErrorBytes = 1000
	// releaseTimeout bounds the last write of a task, which is made even while the server is stopping.
	releaseTimeout = 2 * time.Second
)

// Options set the queue's pace. The zero value suits a server.
type Options struct {
	// PollInterval is how often an idle worker looks for tasks. The default is 250 ms.
	PollInterval time.Duration
	// Lease is how long a dead server's task waits to be taken over. The default is 15 seconds.
	Lease time.Duration
	// FirstRetry is the delay after one failure. Each further one doubles it, up to 5 minutes. The default is one second.
	FirstRetry time.Duration
}

// Worker runs the queue's tasks on one server.
type Worker struct {
	db       *db.DB
	options  Options
	handlers map[task.Kind]task.Handler
	periods  map[task.Kind]time.Duration
	metrics  metrics

	pools    []*pool       // the first is shared by every kind that has none of its own
	finished chan struct{} // wakes the poller when a slot comes free
}

// pool limits how many tasks of its kinds run at once.
type pool struct {
	kinds []task.Kind
	slots chan struct{} // holds a value for each running task
}

func newPool(size int) *pool {
	return &pool{slots: make(chan struct{}, size)}
}

// NewWorker returns a Worker with no handlers.
func NewWorker(database *db.DB, options Options) *Worker {
	options.PollInterval = cmp.Or(options.PollInterval, 250*time.Millisecond)
	options.Lease = cmp.Or(options.Lease, 15*time.Second)
	options.FirstRetry = cmp.Or(options.FirstRetry, time.Second)
	return &Worker{
		db:       database,
		options:  options,
		handlers: map[task.Kind]task.Handler{},
		periods:  map[task.Kind]time.Duration{},
		metrics:  newMetrics(database),
		pools:    []*pool{newPool(concurrency)},
		finished: make(chan struct{}, 1),
	}
}

// Handle sets the handler of a kind. Call it before Start.
func (w *Worker) Handle(kind task.Kind, handler task.Handler) {
	w.handleIn(w.pools[0], kind, handler)
}

// HandleInPool is Handle for a kind that waits on the outside world. Up to size of its tasks run at once, in slots of their own,
// so that they cannot hold up any other kind.
func (w *Worker) HandleInPool(size int, kind task.Kind, handler task.Handler) {
	own := newPool(size)
	w.pools = append(w.pools, own)
	w.handleIn(own, kind, handler)
}

func (w *Worker) handleIn(p *pool, kind task.Kind, handler task.Handler) {
	p.kinds = append(p.kinds, kind)
	w.handlers[kind] = handler
}

// Every schedules a periodic task, which runs on one server each period however many there are. Call it before Start.
func (w *Worker) Every(period time.Duration, kind task.Kind, run func(context.Context) error) {
	w.periods[kind] = period
	w.Handle(kind, func(ctx context.Context, _ task.Task) error { return run(ctx) })
}

// Start runs tasks in workers until that is stopped. The Worker needs at least one handler.
func (w *Worker) Start(workers *background.Group) {
	for kind := range w.periods {
		workers.Loop("periodic task seeder", func(ctx context.Context) {
			for w.seed(ctx, kind) != nil {
				if !background.Sleep(ctx, w.options.FirstRetry) {
					return
				}
			}
		})
	}
	workers.Loop("task poller", func(ctx context.Context) { w.poll(ctx, workers) })
}

func (w *Worker) poll(ctx context.Context, workers *background.Group) {
	failing := false
	for ctx.Err() == nil {
		var err error
		for _, p := range w.pools {
			err = cmp.Or(err, w.dispatch(ctx, p, workers))
		}
		if err != nil && !failing && ctx.Err() == nil {
			slog.WarnContext(ctx, "background tasks are paused until the database is back", "error", err)
		}
		failing = err != nil

		select {
		case <-ctx.Done():
		case <-w.finished:
		case <-time.After(w.options.PollInterval):
		}
	}
}

// dispatch starts as many due tasks as the pool has free slots.
func (w *Worker) dispatch(ctx context.Context, p *pool, workers *background.Group) error {
	if len(p.kinds) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, w.options.Lease)
	defer cancel()
	due, err := w.due(ctx, p.kinds, cap(p.slots)-len(p.slots))
	if err != nil {
		return err
	}
	for _, row := range due {
		claimed, ok, err := w.claim(ctx, row)
		if err != nil {
			return err
		}
		if !ok {
			continue
		}
		p.slots <- struct{}{}
		workers.Go("task "+string(row.Kind), func(ctx context.Context) {
			defer w.freeSlot(p)
			w.run(ctx, claimed, workers)
		})
	}
	return nil
}

func (w *Worker) freeSlot(p *pool) {
	<-p.slots
	select {
	case w.finished <- struct{}{}:
	default:
	}
}

// run calls the task's handler while keeping its lease, and stores the outcome.
func (w *Worker) run(ctx context.Context, row taskRow, workers *background.Group) {
	leased, endLease := context.WithCancel(ctx)
	workers.Go("task lease", func(context.Context) {
		defer endLease()
		w.keepLease(leased, row)
	})

	began := time.Now()
	err := background.Recover(func() error { return w.handlers[row.Kind](leased, row.task()) })
	if err != nil && ctx.Err() != nil {
		err = task.ErrUnfinished // the server is stopping, which is no fault of the task
	}
	endLease()
	w.metrics.observe(row.Kind, err, time.Since(began))

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	if err := w.finish(ctx, row, err); err != nil {
		slog.WarnContext(ctx, "a task will run again once its lease ends", "kind", row.Kind, "error", err)
	}
}

// keepLease returns when ctx ends, or when the lease is lost and the handler must stop.
func (w *Worker) keepLease(ctx context.Context, row taskRow) {
	expires := time.UnixMilli(row.LeasedUntil)
	for background.Sleep(ctx, w.options.Lease/3) {
		askedAt := time.Now()
		untilExpiry, cancel := context.WithDeadline(ctx, expires)
		renewed, err := w.renew(untilExpiry, row)
		cancel()
		switch {
		case renewed && err == nil:
			expires = askedAt.Add(w.options.Lease)
		case err == nil, !time.Now().Before(expires):
			return
		}
	}
}

func (w *Worker) finish(ctx context.Context, row taskRow, result error) error {
	unfinished := errors.Is(result, task.ErrUnfinished)
	if result != nil && !unfinished {
		row.Failures++
		row.LastError = domain.Truncate(result.Error(), maxErrorBytes)
		delay := w.backoff(row.Failures)
		slog.WarnContext(ctx, "a background task failed",
			"kind", row.Kind, "org_id", row.OrgID, "key", row.Key, "failures", row.Failures, "retry_in", delay, "error", result)
		return w.release(ctx, row, delay)
	}

	row.Failures = 0
	row.LastError = ""
	period, isPeriodic := w.periods[row.Kind]
	switch {
	case unfinished:
		return w.release(ctx, row, task.DelayOf(result))
	case isPeriodic:
		return w.release(ctx, row, period)
	default:
		return w.complete(ctx, row)
	}
}

func (w *Worker) backoff(failures int) time.Duration {
	const maxDoublings = 20 // far past maxBackoff, and far short of an overflow
	return min(w.options.FirstRetry<<min(failures-1, maxDoublings), maxBackoff)
}
