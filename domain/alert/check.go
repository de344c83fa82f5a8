package alert

import (
	"context"
	"log/slog"
	"time"
)

// checkTimeout keeps one organization from holding up the others.
const checkTimeout = 30 * time.Second

// Raiser raises an alert for each finding that is new.
type Raiser interface {
	Raise(ctx context.Context, orgID string, findings []Finding) error
}

// CheckOrg runs a monitor's check of one organization. It only logs a failure, since a task that fails is retried ever more
// slowly for everyone.
func CheckOrg(ctx context.Context, name Type, orgID string, check func(context.Context) error) {
	limited, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if err := check(limited); err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "could not check an organization for alerts", "type", name, "org", orgID, "error", err)
	}
}
