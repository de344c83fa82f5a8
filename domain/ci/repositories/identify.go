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
	if s.ID == 0 {
		return identifyByName(ctx, tx, s, now)
	}

	matches, err := findByID(ctx, tx, s)
	if err != nil {
		return "", err
	}

	switch len(matches) {
	case 0:
		return s.Name, adoptName(ctx, tx, Repository{}, s, now)
	case 1:
		return identifyKnown(ctx, tx, matches[0], s, now)
	default:
		// Several hosts use this id and the sighting names no host, so only its name can tell them apart.
		return identifyByName(ctx, tx, s, now)
	}
}

// Lookup returns the name under which a sighted repository's data is stored now. Unlike Identify, it changes nothing.
func Lookup(ctx context.Context, r Reader, s Sighting) (string, error) {
	if s.ID != 0 {
		matches, err := findByID(ctx, r, s)
		switch {
		case err != nil || len(matches) == 0:
			return s.Name, err
		case len(matches) == 1:
			return matches[0].Name, nil
		}
	}
	return CurrentName(ctx, r, s.Name)
}

// IsKnown reports true only if Identify would change nothing.
func IsKnown(ctx context.Context, r Reader, s Sighting, now time.Time) (bool, error) {
	if s.ID == 0 {
		stored, found, err := findByName(ctx, r, s.Name, s.Host)
		return found && stored.updatedBy(s, now) == stored, err
	}
	matches, err := findByID(ctx, r, s)
	return len(matches) == 1 && matches[0].Name == s.Name && matches[0].updatedBy(s, now) == matches[0], err
}

func findByID(ctx context.Context, r Reader, s Sighting) ([]Repository, error) {
	matches, err := r.RepositoriesWithID(ctx, s.ID)
	return slices.DeleteFunc(matches, func(match Repository) bool { return !match.mayBeOn(s.Host) }), err
}

// identifyByName ignores the sighting's id, and so never renames.
func identifyByName(ctx context.Context, tx Tx, s Sighting, now time.Time) (currentName string, err error) {
	stored, found, err := findByName(ctx, tx, s.Name, s.Host)
	if err != nil {
		return "", err
	}
	if !found {
		return s.Name, update(ctx, tx, Repository{}, Repository{Name: s.Name}.updatedBy(s, now))
	}
	return stored.Name, update(ctx, tx, stored, stored.updatedBy(s, now))
}

// identifyKnown handles a sighting that has the id of a stored repository.
func identifyKnown(ctx context.Context, tx Tx, stored Repository, s Sighting, now time.Time) (currentName string, err error) {
	renamed, err := isRename(ctx, tx, stored, s)
	if err != nil {
		return "", err
	}
	if renamed {
		return s.Name, adoptName(ctx, tx, stored, s, now)
	}
	return stored.Name, update(ctx, tx, stored, stored.updatedBy(s, now))
}

// adoptName gives a repository the name in a sighting. For a new repository, stored is the zero value.
func adoptName(ctx context.Context, tx Tx, stored Repository, s Sighting, now time.Time) error {
	repository := stored.updatedBy(s, now)
	repository.ID = s.ID
	repository.Name = s.Name

	// If GitHub's clock is ahead of ours, an event from before the rename must still not seem to come after it.
	r := renamer{tx: tx, now: now, renamedAt: now}
	if s.At.After(now) {
		r.renamedAt = s.At
	}
	return r.takeName(ctx, stored, repository)
}

func update(ctx context.Context, tx Tx, before, after Repository) error {
	if after == before {
		return nil
	}
	return tx.SaveRepository(ctx, before, after)
}

// isRename reports whether a sighting gives a repository another name. A late event that has a former name does not.
func isRename(ctx context.Context, r Reader, repository Repository, s Sighting) (bool, error) {
	if s.Name == repository.Name {
		return false, nil
	}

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

// updatedBy returns the repository with what a sighting adds to it, apart from its name and id.
func (r Repository) updatedBy(s Sighting, now time.Time) Repository {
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
