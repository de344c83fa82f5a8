package connection

import (
	"context"
	"slices"
	"time"
)

// recentPeriod is how far back jobs are read while some repositories have not been looked at yet.
const recentPeriod = 24 * time.Hour

func (s *syncStep) pollRepositories(ctx context.Context) error {
	var due []TrackedRepository
	err := s.view(ctx, func(r Reader) (err error) {
		due, err = r.RepositoriesToPoll(ctx, s.now(), pollsPerStep)
		return err
	})
	if err != nil {
		return err
	}

	for _, repository := range due {
		if _, err := s.poll(ctx, repository); err != nil {
			return err
		}
		if err := s.source.Pause(); err != nil {
			return err
		}
	}
	return nil
}

// poll notes a repository's newest runs. It reports false if the repository could not be read.
func (s *syncStep) poll(ctx context.Context, before TrackedRepository) (readable bool, err error) {
	now := s.now()
	page, err := s.source.LatestRuns(ctx, before.Repository, before.Position.Version)
	if err != nil {
		return false, s.skipRepository(ctx, before, err)
	}

	after := before.polled(page, s.connection.Progress, now)
	oldest := before.remembersFrom(s.connection.Progress)
	runs := slices.DeleteFunc(page.Runs, func(run Run) bool { return run.CreatedAt.Before(oldest) })

	s.hasRead = true
	return true, s.save(ctx, func(tx Tx, _ *Progress) error {
		if !after.Position.SweptAt.Equal(before.Position.SweptAt) {
			if err := tx.ForgetRuns(ctx, after.ID, oldest); err != nil {
				return err
			}
		}
		if err := tx.NoteRuns(ctx, after.ID, runs, now); err != nil {
			return err
		}
		return tx.SaveTrackedRepositories(ctx, after)
	})
}

// readNewest reads the jobs of the newest runs that have never been read, in any repository. It first lists any window that may hold newer ones.
func (s *syncStep) readNewest(ctx context.Context) error {
	for range scansPerStep {
		runs, toScan, err := s.newestWork(ctx)
		switch {
		case err != nil:
			return err
		case len(runs) > 0:
			return s.readRuns(ctx, runs)
		case toScan == nil:
			return nil
		}

		if err := s.scan(ctx, *toScan); err != nil {
			return err
		}
		if err := s.source.Pause(); err != nil {
			return err
		}
	}
	return nil
}

// followRuns reads again some runs that have changed or are unfinished. They have their own share of a step, so that however
// many they are, they cannot hold up the import.
func (s *syncStep) followRuns(ctx context.Context) error {
	var runs []TrackedRun
	err := s.view(ctx, func(r Reader) (err error) {
		runs, err = r.RunsToFollow(ctx, s.now(), followedPerStep)
		return err
	})
	if err != nil {
		return err
	}
	return s.readRuns(ctx, runs)
}

// newestWork returns the unread runs that nothing unlisted can be newer than, and the repository that has the newest unlisted window.
func (s *syncStep) newestWork(ctx context.Context) (runs []TrackedRun, toScan *TrackedRepository, err error) {
	now := s.now()
	err = s.view(ctx, func(r Reader) error {
		oldest := s.connection.Progress.Since.Add(-time.Second)
		unpolled, err := r.HasUnpolledRepository(ctx)
		if err != nil {
			return err
		}
		if unpolled {
			oldest = now.Add(-recentPeriod)
		}

		repository, found, err := r.RepositoryToScan(ctx, oldest)
		if err != nil {
			return err
		}
		if found {
			toScan = &repository
			oldest = repository.Position.Unlisted.End()
		}
		runs, err = r.UnreadRuns(ctx, now, oldest, runsPerStep)
		return err
	})
	return runs, toScan, err
}

// scan notes the runs of a repository's newest unlisted window, or of as much of it as GitHub lists at once.
func (s *syncStep) scan(ctx context.Context, repository TrackedRepository) error {
	runs, from, err := s.source.RunsIn(ctx, repository.Repository, repository.Position.Unlisted[0])
	if err != nil {
		return s.skipRepository(ctx, repository, err)
	}

	repository.Position.Unlisted = repository.Position.Unlisted.listedFrom(from)
	repository.Failures = 0
	s.hasRead = true
	return s.save(ctx, func(tx Tx, _ *Progress) error {
		if err := tx.NoteRuns(ctx, repository.ID, runs, s.now()); err != nil {
			return err
		}
		return tx.SaveTrackedRepositories(ctx, repository)
	})
}

// skipRepository sets a repository aside for a while, if the cause is a problem of that repository alone. Otherwise it returns an error.
func (s *syncStep) skipRepository(ctx context.Context, repository TrackedRepository, cause error) error {
	problem, err := s.localProblem(ctx, cause)
	if err != nil {
		return err
	}

	s.hasRead = true
	return s.save(ctx, func(tx Tx, p *Progress) error {
		if problem.Kind == NotFound && repository.Problem == nil && !repository.Position.PolledAt.IsZero() {
			// It was there before, so the list will show whether it has been renamed or deleted.
			p.RepositoriesListedAt = time.Time{}
		}
		return tx.SaveTrackedRepositories(ctx, repository.failed(problem, *p, s.now()))
	})
}
