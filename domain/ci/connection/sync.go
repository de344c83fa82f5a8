package connection

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"autopilot/domain/ci/settings"
	"autopilot/domain/task"
)

// SyncConcurrency is how many organizations one server reads for at once.
const SyncConcurrency = 4

const (
	// A step does a little of each kind of work, so that none starves, and a crash repeats only that much.
	pollsPerStep    = 10
	scansPerStep    = 5
	runsPerStep     = 25
	followedPerStep = 10

	maxIdle          = time.Minute
	maxOutageDelay   = 5 * time.Minute
	maxRefusalDelay  = 15 * time.Minute
	firstRefusalWait = time.Minute
)

var errReplaced = errors.New("the GitHub connection was replaced or removed")

// Sync is the handler of SyncTask. It takes one step, and says when the next is due.
func (s *Service) Sync(ctx context.Context, t task.Task) error {
	var c Connection
	var found bool
	err := s.store.View(ctx, t.OrgID, func(r Reader) (err error) {
		c, found, err = r.Connection(ctx)
		return err
	})
	if err != nil || !found {
		return err
	}
	if c.APIURL != s.apiURL() {
		// The task is kept for a server that has the connection's address.
		return task.RunAfter(maxIdle)
	}
	if wait := c.Progress.ResumeAt.Sub(s.now()); wait > 0 && c.Progress.isRateLimited() {
		return task.RunAfter(wait)
	}

	step := &syncStep{Service: s, connection: c, source: s.github.Open(c), failedFiles: map[settings.Level]bool{}}
	delay, err := step.run(ctx)
	switch {
	case errors.Is(err, errReplaced):
		return task.ErrUnfinished
	case err != nil:
		return err
	default:
		return task.RunAfter(delay)
	}
}

// syncStep is one step of Sync. It calls GitHub outside any transaction, and saves each result before it goes on.
type syncStep struct {
	*Service
	connection Connection
	source     Source
	hasRead    bool // GitHub has answered something, and that was saved
	// failedFiles are the workflow files that got no answer, and are not asked for again in this step.
	failedFiles map[settings.Level]bool
}

// run returns how long to wait before the next step.
func (s *syncStep) run(ctx context.Context) (time.Duration, error) {
	err := s.work(ctx)
	if problem, ok := asProblem(err); ok {
		return s.pause(ctx, problem)
	}
	if err != nil {
		return 0, err
	}

	if s.hasRead {
		err = s.save(ctx, func(tx Tx, p *Progress) error {
			p.Failures = 0
			p.CheckedAt = s.now()
			return tx.MarkImported(ctx)
		})
		return 0, err
	}

	var due time.Time
	err = s.view(ctx, func(r Reader) (err error) {
		due, err = r.NextDue(ctx)
		return err
	})
	if due.IsZero() {
		return maxIdle, err
	}
	return min(max(due.Sub(s.now()), 0), maxIdle), err
}

func (s *syncStep) work(ctx context.Context) error {
	// Runners come before jobs, so that those are priced as they arrive.
	parts := []func(context.Context) error{
		s.resume, s.checkProof, s.listRepositories, s.readRunners, s.pollRepositories, s.readNewest, s.followRuns,
	}
	for _, part := range parts {
		if err := part(ctx); err != nil {
			return err
		}
		if err := s.source.Pause(); err != nil {
			return err
		}
	}
	return nil
}

// resume clears the last step's problem, once GitHub shows that it is over.
func (s *syncStep) resume(ctx context.Context) error {
	problem := s.connection.Progress.Problem
	if problem == nil {
		return nil
	}
	if problem.Kind != RateLimited {
		if err := s.source.Ping(ctx); err != nil {
			return err
		}
	}
	return s.save(ctx, func(_ Tx, p *Progress) error {
		p.Problem = nil
		p.ResumeAt = time.Time{}
		return nil
	})
}

// pause stores a problem that stops all work, and returns how long for.
func (s *syncStep) pause(ctx context.Context, problem *Problem) (time.Duration, error) {
	before := s.connection.Progress
	if expiry := before.TokenExpiresAt; problem.Kind == TokenRefused && !expiry.IsZero() && !s.now().Before(expiry) {
		problem = &Problem{Kind: TokenExpired, Message: "The token has expired.", Fix: problem.Fix}
	}
	failures := before.Failures + 1
	if s.hasRead {
		failures = 1
	}
	if failures == 1 && problem.Kind != RateLimited {
		slog.WarnContext(ctx, "could not read from GitHub", "org", s.connection.OrgID, "problem", problem.Kind, "error", problem.Message)
	}

	delay := problem.delay(failures)
	return delay, s.save(ctx, func(tx Tx, p *Progress) error {
		p.Problem = problem
		p.Failures = failures
		p.ResumeAt = s.now().Add(delay)
		if !problem.IsTemporary() {
			if err := endProof(ctx, tx, p); err != nil {
				return err
			}
		}
		return tx.MarkImported(ctx)
	})
}

// delay returns how long to wait after the problem has ended so many steps in a row.
func (p *Problem) delay(failures int) time.Duration {
	switch {
	case p.RetryAfter > 0:
		return max(p.RetryAfter, backoff(time.Second, failures, maxRefusalDelay))
	case p.Kind == Unreachable:
		return backoff(firstRetry, failures, maxOutageDelay)
	default:
		return backoff(firstRefusalWait, failures, maxRefusalDelay)
	}
}

// localProblem tells a problem with one repository or run, which it returns, from an error that must end the step.
// A call that got no answer is local if another call does get one.
func (s *syncStep) localProblem(ctx context.Context, err error) (*Problem, error) {
	problem, ok := asProblem(err)
	switch {
	case ok && problem.isDenial():
		return problem, nil
	case ok && problem.Kind == Unreachable:
		return problem, s.source.Ping(ctx)
	default:
		return nil, err
	}
}

func (s *syncStep) view(ctx context.Context, read func(Reader) error) error {
	return s.store.View(ctx, s.connection.OrgID, read)
}

// save runs change in a transaction, and stores the progress as change leaves it.
// It returns errReplaced if an admin has changed the connection since the step began.
func (s *syncStep) save(ctx context.Context, change func(Tx, *Progress) error) error {
	var saved Progress
	err := s.store.Update(ctx, s.connection.OrgID, func(tx Tx) error {
		c, _, err := tx.Connection(ctx)
		if err != nil {
			return err
		}
		if c.ID != s.connection.ID {
			return errReplaced
		}

		saved = c.Progress
		if err := change(tx, &saved); err != nil || saved == c.Progress {
			return err
		}
		c.Progress = saved
		return tx.SaveConnection(ctx, c)
	})
	if err == nil {
		s.connection.Progress = saved
	}
	return err
}
