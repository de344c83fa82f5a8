package budget

import (
	"context"
	"sync"
	"time"

	"autopilot/domain"
)

const (
	// refusalBucket divides every time zone's day.
	refusalBucket = 15 * time.Minute
	// refusalRetention outlasts the longest month in any zone. Only a present period's count is shown, but a budget's period
	// and its organization's zone can both be changed.
	refusalRetention = 32 * 24 * time.Hour
)

// RefusalStore counts the creates that budgets have refused.
type RefusalStore interface {
	AddRefusals(ctx context.Context, counts map[Refusal]int64) error
	// Refusals returns a period's counts by the budget's key.
	Refusals(ctx context.Context, orgID string, period domain.Period) (map[string]int64, error)
	DeleteRefusalsBefore(ctx context.Context, before time.Time) error
}

// Refusal is what refused creates are counted by.
type Refusal struct {
	OrgID     string
	BudgetKey string
	StartsAt  time.Time // of a quarter hour
}

// refusalCounter is a write-behind buffer. A runaway can be refused thousands of times a second, and must not cost a write each.
type refusalCounter struct {
	mu     sync.Mutex
	counts map[Refusal]int64
}

func (c *refusalCounter) add(refusal Refusal, count int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[Refusal]int64{}
	}
	refusal.StartsAt = refusal.StartsAt.UTC().Truncate(refusalBucket)
	c.counts[refusal] += count
}

func (c *refusalCounter) flush(ctx context.Context, store RefusalStore) error {
	c.mu.Lock()
	counts := c.counts
	c.counts = nil
	c.mu.Unlock()
	if len(counts) == 0 {
		return nil
	}

	err := store.AddRefusals(ctx, counts)
	if err != nil {
		for refusal, count := range counts {
			c.add(refusal, count)
		}
	}
	return err
}

func (s *Service) addRefusals(ctx context.Context, orgID string, statuses []Status) error {
	counts := map[Period]map[string]int64{}
	for i, status := range statuses {
		if counts[status.Period] == nil {
			var err error
			if counts[status.Period], err = s.store.Refusals(ctx, orgID, status.Span); err != nil {
				return err
			}
		}
		statuses[i].Refused = counts[status.Period][status.Key()]
	}
	return nil
}

// PruneRefusals deletes the counts that no budget's present period can include.
func (s *Service) PruneRefusals(ctx context.Context) error {
	return s.store.DeleteRefusalsBefore(ctx, s.now().Add(-refusalRetention))
}
