package queue

import (
	"context"
	"crypto/rand"
	"time"

	"autopilot/db"
	"autopilot/domain/task"
)

// taskRow is a row of tasks. Its times are Unix milliseconds.
type taskRow struct {
	Kind        task.Kind `db:"kind"`
	OrgID       string    `db:"org_id"`
	Key         string    `db:"task_key"`
	RunAt       int64     `db:"run_at"`
	Version     int64     `db:"version"`
	Failures    int       `db:"failures"`
	LastError   string    `db:"last_error"`
	LeaseID     string    `db:"lease_id"`
	LeasedUntil int64     `db:"leased_until"`
}

var tasks = db.NewTable[taskRow]("tasks", "kind", "org_id", "task_key")

const whereTask = ` WHERE kind = ? AND org_id = ? AND task_key = ? `

func newTaskRow(t task.Task) taskRow {
	return taskRow{Kind: t.Kind, OrgID: t.OrgID, Key: t.Key, RunAt: time.Now().UnixMilli()}
}

func (r taskRow) task() task.Task {
	return task.Task{Kind: r.Kind, OrgID: r.OrgID, Key: r.Key}
}

// Enqueue adds a task within the transaction that causes it. If it is queued already it becomes due now,
// and if it is running it runs once more.
func Enqueue(ctx context.Context, tx db.Tx, t task.Task) error {
	_, err := tasks.InsertOr(ctx, tx,
		`ON CONFLICT (kind, org_id, task_key) DO UPDATE SET run_at = excluded.run_at, version = tasks.version + 1`, newTaskRow(t))
	return err
}

// seed adds the first run of a periodic task, unless a server already has.
func (w *Worker) seed(ctx context.Context, kind task.Kind) error {
	return w.db.Write(ctx, func(tx db.Tx) error {
		_, err := tasks.InsertNew(ctx, tx, newTaskRow(task.Task{Kind: kind}))
		return err
	})
}

// due lists unclaimed tasks of some kinds, longest overdue first. Kinds that only a newer server knows are left to it.
// It only reads, so an idle queue never competes with events for the write lock.
func (w *Worker) due(ctx context.Context, kinds []task.Kind, limit int) ([]taskRow, error) {
	now := time.Now().UnixMilli()
	args := []any{now, now}
	for _, kind := range kinds {
		args = append(args, kind)
	}
	return db.Select[taskRow](ctx, w.db, "list due tasks", `
		SELECT `+tasks.Columns()+` FROM tasks
		WHERE run_at <= ? AND leased_until <= ? AND kind IN (`+db.Placeholders(len(kinds))+`)
		ORDER BY run_at LIMIT ?`, append(args, limit)...)
}

// claim takes the lease on a task that is still due, and reports false if another server was quicker.
func (w *Worker) claim(ctx context.Context, row taskRow) (claimed taskRow, ok bool, err error) {
	now := time.Now()
	err = w.db.Write(ctx, func(tx db.Tx) error {
		claimed, ok, err = db.Find[taskRow](ctx, tx, "claim a task",
			`UPDATE tasks SET lease_id = ?, leased_until = ?`+whereTask+`AND run_at <= ? AND leased_until <= ? RETURNING `+tasks.Columns(),
			rand.Text(), now.Add(w.options.Lease).UnixMilli(), row.Kind, row.OrgID, row.Key, now.UnixMilli(), now.UnixMilli())
		return err
	})
	return claimed, ok && err == nil, err
}

// renew extends a lease, and reports false if another server has taken the task over.
func (w *Worker) renew(ctx context.Context, row taskRow) (bool, error) {
	renewed, err := db.ExecCount(ctx, w.db, "renew a task's lease", `UPDATE tasks SET leased_until = ?`+whereTask+`AND lease_id = ?`,
		time.Now().Add(w.options.Lease).UnixMilli(), row.Kind, row.OrgID, row.Key, row.LeaseID)
	return renewed > 0, err
}

// complete deletes a finished task. One that was enqueued again while it ran is only released.
func (w *Worker) complete(ctx context.Context, row taskRow) error {
	deleted, err := db.ExecCount(ctx, w.db, "complete a task", `DELETE FROM tasks`+whereTask+`AND lease_id = ? AND version = ?`,
		row.Kind, row.OrgID, row.Key, row.LeaseID, row.Version)
	if err != nil || deleted > 0 {
		return err
	}
	return w.release(ctx, row, 0)
}

// release gives up the lease and stores row's failures. The task runs again after delay, or at once if it was enqueued while it ran.
func (w *Worker) release(ctx context.Context, row taskRow, delay time.Duration) error {
	return db.Exec(ctx, w.db, "release a task", `
		UPDATE tasks SET lease_id = '', leased_until = 0, failures = ?, last_error = ?,
			run_at = CASE WHEN version = ? THEN ? ELSE run_at END`+whereTask+`AND lease_id = ?`,
		row.Failures, row.LastError, row.Version, time.Now().Add(delay).UnixMilli(), row.Kind, row.OrgID, row.Key, row.LeaseID)
}
