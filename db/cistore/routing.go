package cistore

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"autopilot/db"
	"autopilot/domain/ci/routing"
)

// These are how many connections CI routing may hold, so that a flood of it leaves some for others.
const (
	urgentReads = 2
	// This is for each organization. On PostgreSQL, a write holds its connection while it waits for the organization's lock.
	urgentWrites = 3
)

type routingStore struct {
	store
	urgentReads  *semaphore.Weighted
	urgentWrites *sync.Map // of *semaphore.Weighted, by organization
}

func (s routingStore) View(ctx context.Context, orgID string, read func(routing.Reader) error) error {
	return s.view(ctx, orgID, func(o orgTx) error { return read(o) })
}

func (s routingStore) Update(ctx context.Context, orgID string, change func(routing.Tx) error) error {
	return s.update(ctx, orgID, func(o orgTx) error { return change(o) })
}

func (s routingStore) ViewUrgently(ctx context.Context, orgID string, read func(routing.Reader) error) error {
	return s.withPriority(ctx, func(priority *db.DB) error {
		return priority.Read(ctx, func(tx db.Tx) error { return read(s.in(tx, orgID)) })
	})
}

func (s routingStore) UpdateUrgently(ctx context.Context, orgID string, change func(routing.Tx) error) error {
	writes, _ := s.urgentWrites.LoadOrStore(orgID, semaphore.NewWeighted(urgentWrites))
	return inSlot(ctx, writes.(*semaphore.Weighted), func() error {
		return s.db.WriteUrgently(ctx, lock(orgID), func(tx db.Tx) error { return change(s.in(tx, orgID)) })
	})
}

func (s routingStore) Checkpoint(ctx context.Context) error {
	return s.db.Checkpoint(ctx)
}

func (s routingStore) Waits(ctx context.Context, orgID, runner string, since time.Time) (waits []int64, err error) {
	err = s.withPriority(ctx, func(priority *db.DB) (err error) {
		waits, err = db.Select[int64](ctx, priority, "list a runner's waits", `
			SELECT wait_ms FROM ci_jobs`+s.db.IndexedBy("ci_jobs_waits")+`
			WHERE org_id = ? AND runner = ? AND counted_at >= ? AND wait_ms IS NOT NULL`, orgID, runner, db.UnixMillis(since))
		return err
	})
	return waits, err
}

func (s routingStore) withPriority(ctx context.Context, read func(priority *db.DB) error) error {
	return inSlot(ctx, s.urgentReads, func() error { return read(s.db.Priority()) })
}

func inSlot(ctx context.Context, slots *semaphore.Weighted, fn func() error) error {
	if err := slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer slots.Release(1)
	return fn()
}
