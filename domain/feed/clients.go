package feed

import (
	"context"
	"log/slog"
	"time"

	"autopilot/domain/account"
)

// noteTimeout is short because a client whose events are already stored is waiting for its answer.
const noteTimeout = time.Second

// NoteClientDelivery records that a client has just sent a batch of events. It writes at most once a minute for an organization.
// A failure is only logged, since the batch itself is stored.
func (s *Service) NoteClientDelivery(ctx context.Context, orgID string) {
	now := s.now()
	minute := now.Unix() / 60
	if previous, _ := s.clientMinutes.Swap(orgID, minute); previous == minute {
		return
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteTimeout)
	defer cancel()
	if err := s.store.MarkClientDelivered(ctx, orgID, now); err != nil {
		s.clientMinutes.Delete(orgID)
		slog.WarnContext(ctx, "could not record a client's last delivery", "error", err)
	}
}

// ClientDeliveredAt returns when a client last sent a batch of events, correct to the minute, or zero if none has.
func (s *Service) ClientDeliveredAt(ctx context.Context, caller account.Caller) (time.Time, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return time.Time{}, err
	}
	return s.store.ClientDeliveredAt(ctx, caller.Org.ID)
}
