package feed

import (
	"context"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Status is how a provider's feed is doing. It holds no secret.
type Status struct {
	Provider  Provider
	HasSecret bool
	// SecretVersion changes with the secret. It is empty if there is none, and only admins get it.
	SecretVersion string
	// DeliveredAt and FailedAt are zero if there has been no delivery, or no failure.
	DeliveredAt time.Time
	FailedAt    time.Time
	// Rejecting means that a delivery failed authentication, and none has passed since.
	Rejecting bool
	// Failures are newest first, and only admins get them.
	Failures []Failure
}

// Statuses returns the status of every provider's feed, set up or not.
func (s *Service) Statuses(ctx context.Context, caller account.Caller) ([]Status, error) {
	statuses := make([]Status, len(Providers))
	for i, provider := range Providers {
		var err error
		if statuses[i], err = s.Status(ctx, caller, provider); err != nil {
			return nil, err
		}
	}
	return statuses, nil
}

// Status returns the status of one provider's feed.
func (s *Service) Status(ctx context.Context, caller account.Caller, provider Provider) (Status, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return Status{}, err
	}

	key := Key{OrgID: caller.Org.ID, Provider: provider}
	feed, found, err := s.store.Feed(ctx, key)
	if err != nil || !found {
		return Status{Provider: provider}, err
	}
	failures, err := s.store.UnreadableDeliveries(ctx, key)
	if err != nil {
		return Status{}, err
	}
	if !feed.RejectedAt.IsZero() {
		failures = append(failures, Failure{At: feed.RejectedAt, Cause: feed.RejectedCause, Rejected: true})
		slices.SortStableFunc(failures, func(a, b Failure) int { return b.At.Compare(a.At) })
	}

	status := Status{Provider: provider, HasSecret: true, DeliveredAt: feed.DeliveredAt, Rejecting: feed.RejectedAt.After(feed.DeliveredAt)}
	if len(failures) > 0 {
		status.FailedAt = failures[0].At
	}
	if caller.IsAdmin() {
		status.SecretVersion = domain.Version(feed.Secret)
		status.Failures = failures
	}
	return status, nil
}
