package routing

import (
	"context"
	"slices"
	"time"

	"autopilot/domain/ci/runners"
)

const (
	// A commit of polled events takes them a few at a time, and ends early if routing is waiting for its lock.
	polledPerStep   = 8
	polledPerCommit = 24
	// maxRoutingWait keeps routing that never pauses from stopping an import or a repricing.
	maxRoutingWait = 100 * time.Millisecond
)

// RecordPolled is Record for many events that were read from GitHub, and did not come by webhook. It stores them in order,
// in short transactions, so after an error some may be stored.
//
// It leaves out a job that has been queued only briefly. Its start would not be seen until the next poll, which a rate limit
// can put off for long enough to make its provider seem stalled. It skips the events of purged time, so that an import gets past them.
func (s *Service) RecordPolled(ctx context.Context, orgID string, events []Event) error {
	now := s.now()
	events = slices.DeleteFunc(slices.Clone(events), func(e Event) bool {
		_, isAboutRun := e.runKey()
		return !isAboutRun || e.Job != nil && e.Job.Stage == Queued && !e.Job.Gated && now.Sub(e.Job.Created) < StallAfter
	})
	for i, e := range events {
		if e.Job != nil && e.Job.Stage == Completed && now.Sub(e.Job.Completed) > historicAfter {
			events[i].Job = new(*e.Job)
			events[i].Job.Historic = true
		}
	}

	for len(events) > 0 {
		s.awaitRouting()
		recorded, err := s.commitPolled(ctx, orgID, events[:min(len(events), polledPerCommit)])
		if err != nil {
			return err
		}
		events = events[recorded:]
	}
	return s.store.Checkpoint(ctx)
}

// commitPolled returns how many of the events it has stored, which is at least one step's.
func (s *Service) commitPolled(ctx context.Context, orgID string, events []Event) (recorded int, err error) {
	err = s.updateWithCatalog(ctx, orgID, func(tx Tx, catalog *runners.Catalog) error {
		recorded = 0
		for _, consecutive := range splitByRepository(events) {
			for step := range slices.Chunk(consecutive, polledPerStep) {
				kept, _, err := withoutPurged(ctx, tx, step)
				if err != nil {
					return err
				}
				if err := s.applyEvents(ctx, tx, catalog, kept); err != nil {
					return err
				}
				recorded += len(step)
				if s.routing.Load() > 0 {
					return nil
				}
			}
		}
		return nil
	})
	return recorded, err
}

// awaitRouting lets this server's routing calls go first, since a workflow waits for each and nobody waits for bulk work.
func (s *Service) awaitRouting() {
	for waited := time.Duration(0); s.routing.Load() > 0 && waited < maxRoutingWait; waited += time.Millisecond {
		time.Sleep(time.Millisecond)
	}
}
