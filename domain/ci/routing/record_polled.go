package routing

import (
	"context"
	"slices"
)

// polledPerCommit is less than a group commit of deliveries, since nobody waits for these and routing waits for the same lock.
const polledPerCommit = 20

// RecordPolled is Record for many events that were read from GitHub, and did not come by webhook. It stores them in order,
// in short transactions, so after an error some may be stored.
//
// It leaves out a job that has been queued only briefly. Its start would not be seen until the next poll, which a rate limit
// can put off for long enough to make its provider seem stalled.
func (s *Service) RecordPolled(ctx context.Context, orgID string, events []Event) error {
	now := s.now()
	events = slices.DeleteFunc(slices.Clone(events), func(e Event) bool {
		return e.Job != nil && e.Job.Stage == Queued && !e.Job.Gated && now.Sub(e.Job.Created) < stallAfter
	})
	for chunk := range slices.Chunk(events, polledPerCommit) {
		if err := s.recordAll(ctx, orgID, chunk); err != nil {
			return err
		}
	}
	return nil
}
