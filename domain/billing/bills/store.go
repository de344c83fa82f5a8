package bills

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
)

// ErrAbandoned is a Store's answer about a staged import that has been swept away.
var ErrAbandoned = domain.Errorf(domain.CodeConflict, "The import stood still for too long, so nothing was imported. Try again.")

// Store keeps each organization's bills. An import's lines are staged in many short transactions, where nothing reads
// them, and one more puts them all into effect.
type Store interface {
	// Stage stores a batch of an import's lines. Batches are numbered from 0.
	Stage(ctx context.Context, orgID, importID string, batch int, lines []Line, now time.Time) error
	// Abandon gives up an import if it is still staged.
	Abandon(ctx context.Context, importID string) error
	// Sweep abandons the imports that were last staged before a time, and deletes the lines that are out of effect for good.
	Sweep(ctx context.Context, orgID string, stagedBefore time.Time) error
	// Update runs change in a transaction, alone among the organization's.
	Update(ctx context.Context, orgID string, change func(Tx) error) error

	// Imports returns those with a day in effect, newest first.
	Imports(ctx context.Context, orgID string) ([]StoredImport, error)
	// Days returns the distinct days in effect, newest first.
	Days(ctx context.Context, orgID string) ([]time.Time, error)
	// EachLine visits the lines in effect in a period, from one snapshot.
	EachLine(ctx context.Context, orgID string, period domain.Period, visit func(Line) error) error
}

// Tx changes which of an organization's lines are in effect.
type Tx interface {
	Imports(ctx context.Context) ([]StoredImport, error)
	// Withdraw takes days out of effect.
	Withdraw(ctx context.Context, days []DayTotal) error
	// Publish puts a staged import into effect.
	Publish(ctx context.Context, bill StoredImport) error
	Audit(ctx context.Context, changes []audit.Change) error
}
