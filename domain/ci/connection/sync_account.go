package connection

import (
	"context"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/settings"
)

const (
	runnersInterval       = 6 * time.Hour
	repositoriesPerCommit = 200
)

// listRepositories starts to track new repositories, follows renames and pushes, and marks those that can no longer be seen.
func (s *syncStep) listRepositories(ctx context.Context) error {
	now := s.now()
	if p := s.connection.Progress; now.Sub(p.RepositoriesListedAt) < p.interval() {
		return nil
	}
	listing, err := s.source.Repositories(ctx)
	if err != nil {
		return err
	}
	if err := s.followAccount(ctx, listing); err != nil {
		return err
	}
	var tracked []TrackedRepository
	err = s.view(ctx, func(r Reader) (err error) {
		tracked, err = r.TrackedRepositories(ctx)
		return err
	})
	if err != nil {
		return err
	}

	changed := changedRepositories(tracked, listing.Repositories, now)
	for chunk := range slices.Chunk(changed, repositoriesPerCommit) {
		err := s.save(ctx, func(tx Tx, _ *Progress) error {
			if err := followRenames(ctx, tx, tracked, chunk, now); err != nil {
				return err
			}
			return tx.SaveTrackedRepositories(ctx, chunk...)
		})
		if err != nil {
			return err
		}
	}

	s.hasRead = true
	return s.save(ctx, func(_ Tx, p *Progress) error {
		p.Repositories = len(listing.Repositories)
		p.Hidden = listing.hidden()
		p.RepositoriesListedAt = now
		p.TokenExpiresAt = s.source.TokenExpiry()
		return nil
	})
}

// followRenames moves the history of a renamed repository now, since its next run may be long in coming.
func followRenames(ctx context.Context, tx Tx, before, changed []TrackedRepository, now time.Time) error {
	for _, r := range changed {
		name := settings.CleanRepository(domain.Normalize(r.Name))
		if name == "" || !slices.ContainsFunc(before, func(old TrackedRepository) bool { return old.ID == r.ID && old.Name != r.Name }) {
			continue
		}
		sighting := repositories.Sighting{Name: name, ID: r.ID, Host: domain.Normalize(r.Host), Private: &r.Private, At: now}
		if _, err := repositories.Identify(ctx, tx, sighting, now); err != nil {
			return err
		}
	}
	return nil
}

// followAccount saves the owner's new login, and the new installation of an App that was installed again.
func (s *syncStep) followAccount(ctx context.Context, listing Listing) error {
	known := s.connection
	if listing.Login == known.Owner.Login && (known.App == nil || listing.InstallationID == known.App.InstallationID) {
		return nil
	}
	return s.save(ctx, func(tx Tx, _ *Progress) error {
		c, _, err := tx.Connection(ctx)
		if err != nil {
			return err
		}
		return tx.SaveConnection(ctx, c.identifiedAs(listing.Login, listing.InstallationID))
	})
}

func changedRepositories(tracked []TrackedRepository, listed []Repository, now time.Time) (changed []TrackedRepository) {
	unseen := map[int64]TrackedRepository{}
	for _, repository := range tracked {
		unseen[repository.ID] = repository
	}
	for _, repository := range listed {
		if before := unseen[repository.ID]; before.Repository != repository || before.Gone {
			changed = append(changed, before.listedAs(repository, now))
		}
		delete(unseen, repository.ID)
	}
	for _, repository := range unseen {
		if !repository.Gone {
			repository.Gone = true
			changed = append(changed, repository)
		}
	}
	return changed
}

// readRunners prices an organization's larger runners. The import does without them if they cannot be read.
func (s *syncStep) readRunners(ctx context.Context) error {
	now := s.now()
	if !s.connection.Owner.Organization || now.Before(s.connection.Progress.RunnersDueAt) {
		return nil
	}

	hosted, err := s.source.HostedRunners(ctx)
	problem, err := s.localProblem(ctx, err)
	if err != nil {
		return err
	}
	if err := s.runners.SaveHostedRunners(ctx, s.connection.OrgID, hosted); err != nil {
		return err
	}

	s.hasRead = true
	return s.save(ctx, func(_ Tx, p *Progress) error {
		p.RunnersDueAt = now.Add(runnersInterval)
		if problem != nil && problem.IsTemporary() {
			p.RunnersDueAt = now.Add(p.interval())
		}
		// An account that has no larger runners, as on Enterprise Server, answers that there is no such list.
		p.RunnersDenied = problem != nil && problem.Kind == MissingPermission
		return nil
	})
}
