package connection

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	runnersInterval       = 6 * time.Hour
	repositoriesPerCommit = 200
)

// listRepositories starts to track new repositories, follows renames and pushes, and drops those that can no longer be seen.
func (s *syncStep) listRepositories(ctx context.Context) error {
	now := s.now()
	if p := s.connection.Progress; now.Sub(p.RepositoriesListedAt) < p.interval() {
		return nil
	}
	listed, err := s.source.Repositories(ctx)
	if err != nil {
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

	changed, gone := compareRepositories(tracked, listed, now)
	for chunk := range slices.Chunk(changed, repositoriesPerCommit) {
		if err := s.save(ctx, func(tx Tx, _ *Progress) error { return tx.SaveTrackedRepositories(ctx, chunk...) }); err != nil {
			return err
		}
	}
	for _, id := range gone {
		if err := s.save(ctx, func(tx Tx, _ *Progress) error { return tx.DeleteTrackedRepository(ctx, id) }); err != nil {
			return err
		}
	}

	s.hasRead = true
	return s.save(ctx, func(_ Tx, p *Progress) error {
		p.Repositories = len(listed)
		p.RepositoriesListedAt = now
		p.TokenExpiresAt = s.source.TokenExpiry()
		return nil
	})
}

func compareRepositories(tracked []TrackedRepository, listed []Repository, now time.Time) (changed []TrackedRepository, gone []int64) {
	unseen := map[int64]TrackedRepository{}
	for _, repository := range tracked {
		unseen[repository.ID] = repository
	}
	for _, repository := range listed {
		if before := unseen[repository.ID]; before.Repository != repository {
			changed = append(changed, before.listedAs(repository, now))
		}
		delete(unseen, repository.ID)
	}
	return changed, slices.Collect(maps.Keys(unseen))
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
