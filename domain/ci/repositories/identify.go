package repositories

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Sighting is what one delivery or routing request says about its repository.
type Sighting struct {
	Name    string // already clean
	ID      int64  // 0 if unknown
	Host    string // empty if unknown
	Private *bool  // nil if unknown
	// At is the time of the event. It is zero for a routing request, since a job that is run again may repeat an old name.
	At time.Time
}

// Identify records a sighting, and returns the name under which its repository's data is stored. If the sighting shows that
// the repository was renamed, or that its name has passed to another, Identify first moves the data to match.
//
// A sighting that says nothing new costs one read.
func Identify(ctx context.Context, tx Tx, s Sighting, now time.Time) (currentName string, err error) {
	stored, found, err := find(ctx, tx, s)
	if err != nil {
		return "", err
	}
	repository := stored.updatedBy(s, now)

	takesName := !found
	if found && s.ID != 0 && stored.Name != s.Name {
		takesName, err = isRename(ctx, tx, stored, s)
		if err != nil {
			return "", err
		}
	}

	if takesName {
		// GitHub's clock may be ahead of ours, and no event from before the rename may seem to come after it.
		change := renamer{tx: tx, now: now, renamedAt: latest(now, s.At)}
		repository.Name = s.Name
		return s.Name, change.takeName(ctx, stored, repository)
	}
	if repository != stored {
		err = tx.SaveRepository(ctx, stored, repository)
	}
	return repository.Name, err
}

// find returns the stored repository that a sighting is of.
func find(ctx context.Context, tx Tx, s Sighting) (repository Repository, found bool, err error) {
	if s.ID == 0 {
		return findByName(ctx, tx, s.Name, s.Host)
	}

	candidates, err := tx.RepositoriesWithID(ctx, s.ID)
	if err != nil {
		return Repository{}, false, err
	}
	candidates = slices.DeleteFunc(candidates, func(r Repository) bool { return !r.mayBeOn(s.Host) })

	switch len(candidates) {
	case 0:
		return Repository{}, false, nil
	case 1:
		return candidates[0], true, nil
	default:
		// Several hosts use this id and the sighting names no host, so only its name can tell them apart.
		return findByName(ctx, tx, s.Name, s.Host)
	}
}

// isRename reports whether a sighting of a repository under another name is news, rather than a late word of a former name.
func isRename(ctx context.Context, r Reader, repository Repository, s Sighting) (bool, error) {
	formerNames, err := r.FormerNames(ctx, s.Name)
	if err != nil {
		return false, err
	}
	for _, former := range formerNames {
		if former.Repository.ID == repository.ID && former.Repository.Host == repository.Host {
			return s.At.After(former.RenamedAt), nil
		}
	}
	return true, nil
}

// updatedBy returns the repository with what a sighting adds to it, apart from its name.
func (r Repository) updatedBy(s Sighting, now time.Time) Repository {
	r.ID = cmp.Or(r.ID, s.ID)
	r.Host = cmp.Or(r.Host, s.Host)

	changesVisibility := s.Private != nil && (r.Private == nil || *r.Private != *s.Private)
	isLate := !s.At.IsZero() && s.At.Before(r.VisibilityAt)
	if changesVisibility && !isLate {
		r.Private = s.Private
		r.VisibilityAt = s.At
		if s.At.After(now) {
			r.VisibilityAt = now
		}
	}
	return r
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
