package monitor

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
)

const (
	expiryNotice = week
	// keyIdleTime is how long a key must go unused to be taken as replaced. It spans a long weekend.
	keyIdleTime = 4 * day
)

// needsReplacing reports whether a key that is in use is near its end, or less than a day past it. A short-lived key is
// reported only in the second half of its life, since it would otherwise be as soon as it was made.
func needsReplacing(key account.Key, now time.Time) bool {
	if key.ExpiresAt.IsZero() || now.Sub(key.LastUsedAt) > keyIdleTime {
		return false
	}
	notice := min(expiryNotice, key.ExpiresAt.Sub(key.CreatedAt)/2)
	return domain.Period{From: key.ExpiresAt.Add(-notice), To: key.ExpiresAt.Add(day)}.Contains(now)
}

// CheckKeys raises key.expiring.
func (s *Service) CheckKeys(ctx context.Context, org account.Organization) error {
	keys, err := s.deps.Store.Keys(ctx, org.ID)
	if err != nil {
		return err
	}
	var conditions []condition
	for _, key := range keys {
		if !needsReplacing(key, s.deps.Now()) {
			continue
		}
		key.ExpiresAt = key.ExpiresAt.In(org.Zone)
		conditions = append(conditions, condition{
			Message:   s.deps.Wording.ExpiringKey(key),
			alertType: alert.KeyExpiring,
			subject:   "expiring " + key.ID,
			data:      map[string]any{"key_name": key.Name, "expires_at": key.ExpiresAt},
		})
	}
	return s.raise(ctx, org.ID, conditions)
}
