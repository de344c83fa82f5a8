package feed

import (
	"context"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/sandbox"
)

const (
	// UnreadableKept is how many unreadable deliveries each feed keeps.
	UnreadableKept = 20

	maxBodyBytes  = 16 << 10
	maxCauseBytes = 1000
	// recordTimeout gives a provider its answer before it stops waiting. The least patient waits 15 seconds.
	recordTimeout = 12 * time.Second
)

// Delivery is what an adapter made of a signed request.
type Delivery struct {
	Events []sandbox.Event
	// Problems say what could not be read. If there are any, Body is kept for admins.
	Problems []string
	Body     []byte
}

// Receipt says what became of a delivery.
type Receipt struct {
	// Recorded is false if the delivery held no event that matters to billing.
	Recorded bool
	Problems []string
}

// Find returns a feed with its secret. It checks no caller, because the secret is what authenticates a delivery.
func (s *Service) Find(ctx context.Context, key Key) (feed Feed, found bool, err error) {
	return s.store.Feed(ctx, key)
}

// Record stores an authenticated delivery, and returns nil only once it is on disk. It is idempotent.
// It carries on if ctx is canceled, since a sender that hangs up may never send the delivery again.
func (s *Service) Record(ctx context.Context, feed Feed, delivery Delivery) (Receipt, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()

	receipt := Receipt{Problems: slices.Clone(delivery.Problems)}
	if err := s.ingest(ctx, feed.OrgID, delivery.Events, &receipt); err != nil {
		return Receipt{}, err
	}

	now := s.now()
	if len(receipt.Problems) > 0 {
		unreadable := Failure{
			At:        now,
			Cause:     domain.Truncate(strings.Join(receipt.Problems, "; "), maxCauseBytes),
			Body:      domain.Truncate(string(delivery.Body), maxBodyBytes),
			Truncated: len(delivery.Body) > maxBodyBytes,
		}
		if err := s.store.Update(ctx, feed.Key, func(tx Tx) error { return tx.AddUnreadable(ctx, unreadable) }); err != nil {
			return Receipt{}, err
		}
	}

	// Only a minute's first delivery pays for a second commit, and the first that shows a rejection to be over.
	if isLaterMinute(now, feed.DeliveredAt) || feed.RejectedAt.After(feed.DeliveredAt) {
		return receipt, s.store.MarkDelivered(ctx, feed, now)
	}
	return receipt, nil
}

// ingest stores the events that are valid, and notes on receipt why any other is not.
func (s *Service) ingest(ctx context.Context, orgID string, events []sandbox.Event, receipt *Receipt) error {
	if len(events) == 0 {
		return nil
	}

	err := s.meter.IngestFeed(ctx, orgID, events)
	switch {
	case err == nil:
		receipt.Recorded = true
	case domain.CodeOf(err) != domain.CodeInvalid:
		return err
	case len(events) == 1:
		receipt.Problems = append(receipt.Problems, "the "+string(events[0].Type)+" event was left out: "+err.Error())
	default:
		// The meter takes all of the events or none, so the valid ones must go on their own.
		for event := range slices.Chunk(events, 1) {
			if err := s.ingest(ctx, orgID, event, receipt); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reject leaves a trace of a delivery that failed authentication. Anyone can send one, so it writes at most once a minute.
func (s *Service) Reject(ctx context.Context, feed Feed, cause string) error {
	now := s.now()
	if !isLaterMinute(now, feed.RejectedAt) {
		return nil
	}
	return s.store.MarkRejected(ctx, feed, now, cause)
}

func isLaterMinute(t, than time.Time) bool {
	return t.Truncate(time.Minute).After(than)
}
