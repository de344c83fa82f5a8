package repositories

import (
	"context"

	"autopilot/domain/audit"
)

// Reader reads one organization's repositories.
type Reader interface {
	// RepositoriesNamed returns the repositories that have a name now. There is at most one on each host.
	RepositoriesNamed(ctx context.Context, name string) ([]Repository, error)
	// RepositoriesWithID returns the repositories that have an id. There is at most one on each host.
	RepositoriesWithID(ctx context.Context, id int64) ([]Repository, error)
	// FormerNames returns each repository's past use of a name, the latest first.
	FormerNames(ctx context.Context, name string) ([]FormerName, error)
}

// Tx changes one organization's repositories, in a transaction that excludes its other CI writes.
type Tx interface {
	Reader
	// SaveRepository replaces before with after. For a new repository, before is the zero value.
	SaveRepository(ctx context.Context, before, after Repository) error
	DeleteRepository(ctx context.Context, repository Repository) error
	SaveFormerName(ctx context.Context, former FormerName) error

	// MoveRepositoryData moves everything that is stored under one name to another, and merges it with what is there.
	MoveRepositoryData(ctx context.Context, from, to string) error
	// CopyRepositorySettings merges what admins have set under one name into another, so that the limits of both hold.
	CopyRepositorySettings(ctx context.Context, from, to string) error

	OrgID() string
	Audit(ctx context.Context, changes []audit.Change) error
}
