package connection

import (
	"context"

	"autopilot/domain/audit"
)

// Store keeps each organization's connection, and how far its import has got.
type Store interface {
	View(ctx context.Context, orgID string, read func(Reader) error) error
	// Update runs change in a transaction that excludes the organization's other CI writes. It may run change again.
	Update(ctx context.Context, orgID string, change func(Tx) error) error
}

// Reader reads one organization's connection.
type Reader interface {
	Connection(ctx context.Context) (c Connection, found bool, err error)
	PendingApp(ctx context.Context) (app PendingApp, found bool, err error)
}

// Tx changes one organization's connection.
type Tx interface {
	Reader
	SaveConnection(ctx context.Context, c Connection) error
	DeleteConnection(ctx context.Context) error
	SavePendingApp(ctx context.Context, app PendingApp) error
	DeletePendingApp(ctx context.Context) error
	// ForgetImport drops what Sync knows of repositories and runs. Their jobs stay.
	ForgetImport(ctx context.Context) error
	// RetrySkipped makes every repository and run that could not be read due at once.
	RetrySkipped(ctx context.Context) error
	// EnqueueSync makes the organization's SyncTask due at once.
	EnqueueSync(ctx context.Context) error
	Audit(ctx context.Context, changes []audit.Change) error
}
