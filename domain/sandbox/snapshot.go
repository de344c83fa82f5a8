package sandbox

import (
	"context"
	"iter"
	"time"

	"autopilot/domain"
)

// LogRetention is how far back the run log reaches. It outlasts a reservation, so the log knows of every one that is met.
const LogRetention = 3 * time.Minute

// SnapshotStore lets other areas read an organization's runs, and then follow what changes.
type SnapshotStore interface {
	Snapshot(ctx context.Context, orgID string, read func(Snapshot) error) error
	// UrgentSnapshot is Snapshot that the store never holds back for its own upkeep.
	UrgentSnapshot(ctx context.Context, orgID string, read func(Snapshot) error) error
	// RunLog returns the entries after a position. Entries are written only while the organization has a blocking budget.
	RunLog(ctx context.Context, orgID string, after int64) ([]LogEntry, error)
}

// Snapshot is an organization's runs at one moment.
type Snapshot interface {
	Report(query ReportQuery) ReportReader
	// OpenRuns returns the runs whose figures still change with time, except for voided ones.
	// Their ids and tags are parts of large strings, so copy those that are kept for long.
	OpenRuns(ctx context.Context) (iter.Seq[Run], error)
	Horizon(ctx context.Context) (domain.Horizon, error)
	// FirstStart is zero if there has never been a run.
	FirstStart(ctx context.Context) (time.Time, error)
	// LogEnd returns the run log's last position, and the reservations that its entries have met.
	LogEnd(ctx context.Context) (LogEntry, error)
}

// LogEntry is what one commit did to an organization's runs. Its runs have only the fields that their cost depends on, and
// their tags. Voided runs are left out.
type LogEntry struct {
	Position int64
	// Removed holds runs as they were, and Added as they are now.
	Removed []Run
	Added   []Run
	// ReservationsMet are those that a start has claimed or a failure has released.
	ReservationsMet []string
}
