package settings

import (
	"cmp"
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
)

const (
	// maxListedRepositories is the most that anyone would choose from a list. Beyond that they are searched for.
	maxListedRepositories = 100
	maxFoundRepositories  = 20
)

// LevelReader reads the levels that have been seen or set. Each list is in order of name.
type LevelReader interface {
	Levels(ctx context.Context) ([]KnownLevel, error)
	// SetLevels leaves out the levels that have only been seen.
	SetLevels(ctx context.Context) ([]KnownLevel, error)
	// RepositoryNames returns the first of the names that contain some text.
	RepositoryNames(ctx context.Context, containing string, limit int) ([]string, error)
	// FormerRepositoryNames returns every name that a repository has given up. Another may have taken it since.
	FormerRepositoryNames(ctx context.Context) ([]string, error)
	WorkflowPaths(ctx context.Context, repository string) ([]string, error)
}

// LevelChoices is the levels that can be opened from one level. Its size does not grow with the organization.
type LevelChoices struct {
	// Repositories has them all, unless there are too many to list. It then has the first of those that match the search.
	Repositories []string
	TooMany      bool
	MoreMatch    bool     // the search matches more than are in Repositories
	Workflows    []string // the paths in the level's repository
}

// LevelChoices returns the choices at a clean level. The search is part of a repository's name, or its address.
func (s *Service) LevelChoices(ctx context.Context, caller account.Caller, level Level, search string) (LevelChoices, error) {
	search = domain.Normalize(domain.Truncate(search, 2*storage.MaxNameBytes))
	search = cmp.Or(CleanRepository(search), search)

	return storage.Read(ctx, s.store, caller, func(r Reader) (choices LevelChoices, err error) {
		if level.Repository != "" {
			if choices.Workflows, err = r.WorkflowPaths(ctx, level.Repository); err != nil {
				return choices, err
			}
		}
		all, err := r.RepositoryNames(ctx, "", maxListedRepositories+1)
		if err != nil || len(all) <= maxListedRepositories {
			choices.Repositories = all
			return choices, err
		}

		choices.TooMany = true
		if search == "" {
			return choices, nil
		}
		found, err := r.RepositoryNames(ctx, search, maxFoundRepositories+1)
		choices.Repositories = found[:min(len(found), maxFoundRepositories)]
		choices.MoreMatch = len(found) > maxFoundRepositories
		return choices, err
	})
}

// SetLevels returns every level that has a setting of its own, in order of name.
func (s *Service) SetLevels(ctx context.Context, caller account.Caller) ([]KnownLevel, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) ([]KnownLevel, error) { return r.SetLevels(ctx) })
}
