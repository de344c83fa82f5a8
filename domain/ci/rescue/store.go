package rescue

import (
	"context"
	"errors"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// ErrChanged means that a rescue was saved by someone else after it was read.
var ErrChanged = errors.New("rescue: changed since it was read")

// Store keeps each organization's rescues.
type Store interface {
	// OrgsWithWaitingJobs returns the organizations that have an unfinished job whose WaitingSince is within a period.
	OrgsWithWaitingJobs(ctx context.Context, within domain.Period) ([]string, error)
	View(ctx context.Context, orgID string, read func(Reader) error) error
	// Update runs change in a transaction that excludes the organization's other CI writes, on any server.
	// It may run change again.
	Update(ctx context.Context, orgID string, change func(Tx) error) error
}

// Reader reads one snapshot of an organization.
type Reader interface {
	// SettingsAbove returns what a level and each wider one sets.
	SettingsAbove(ctx context.Context, level settings.Level) (map[settings.Level]settings.Values, error)
	WaitingJobs(ctx context.Context, within domain.Period) ([]routing.WaitingJobs, error)
	// JobsWithoutRescue returns, oldest first, the queued jobs that followed a placement, whose WaitingSince is within a
	// period, and whose attempt has no rescue.
	JobsWithoutRescue(ctx context.Context, within domain.Period) ([]routing.Job, error)
	Run(ctx context.Context, key routing.RunKey) (routing.Run, error)

	// OpenRescues returns those that have a DueAt, the soonest first.
	OpenRescues(ctx context.Context) ([]Rescue, error)
	// RescuesOfRuns returns those of the runs that have some ids, in any repository.
	RescuesOfRuns(ctx context.Context, runIDs []string) ([]Rescue, error)
	// WasDeniedWrite reports whether, of the rescues since a time that show either way, the latest had no write access.
	WasDeniedWrite(ctx context.Context, since time.Time) (bool, error)
}

// Tx changes one organization's rescues.
type Tx interface {
	Reader
	// AddRescues also queues the organization's AdvanceTask.
	AddRescues(ctx context.Context, rescues []Rescue) error
	// SaveRescue raises the stored Version, or fails with ErrChanged if that is not the rescue's. It leaves the Run alone.
	SaveRescue(ctx context.Context, r Rescue) error
}
