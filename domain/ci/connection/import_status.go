package connection

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
)

const (
	maxSkippedListed = 50
	maxSkippedNamed  = 3
)

var (
	apiURLChanged = Problem{
		Kind:    APIURLChanged,
		Message: "This server's --github-api-url is not the one that the connection was made with, so its credentials are not used.",
		Fix:     "Start the server with the earlier address, or connect again.",
	}
	noRepositories = Problem{
		Kind:    NoRepositories,
		Message: "The connection can see no repository.",
		Fix:     "On GitHub, give it access to the repositories to import. An organization may have to approve a token first.",
	}
	runsUnreadable = Problem{
		Kind:    Unreachable,
		Message: "GitHub keeps failing to give the jobs of some of its runs, which are still being tried.",
	}
)

// Tally counts a connection's repositories.
type Tally struct {
	Repositories int
	Done         int // imported or skipped
	Unreadable   int // skipped as a whole
	Incomplete   int // unreadable, or with runs that keep failing
}

func (s *Service) importStatus(ctx context.Context, r Reader, c Connection) (Import, error) {
	tally, err := r.Tally(ctx)
	if err != nil {
		return Import{}, err
	}
	incomplete, err := r.IncompleteRepositories(ctx, maxSkippedListed)
	if err != nil {
		return Import{}, err
	}

	gone, err := r.GoneRepositories(ctx, s.now().Add(-goneNoticePeriod))
	if err != nil {
		return Import{}, err
	}

	p := c.Progress
	status := Import{
		RepositoriesDone:    tally.Done,
		Repositories:        tally.Repositories,
		Jobs:                p.Jobs,
		Since:               p.Since,
		CheckedAt:           p.CheckedAt,
		ResumeAt:            p.ResumeAt,
		RepositoriesSkipped: tally.Incomplete,
		Skipped:             domain.Map(incomplete, asSkipped),
		Notices:             c.notices(gone),
	}
	status.Problem = cmp.Or(p.Problem, tally.problem(p, status.Skipped))
	if p.Problem == nil && status.Problem != nil {
		// The repositories are tried one by one.
		due, err := r.NextDue(ctx)
		if err != nil {
			return Import{}, err
		}
		status.ResumeAt = domain.Later(due, s.now())
	}
	if c.APIURL != s.apiURL() {
		status.Problem = new(apiURLChanged)
		status.ResumeAt = time.Time{}
	}

	if status.RepositoriesDone < status.Repositories {
		if status.ReachedAt, err = s.reachedAt(ctx, r); err != nil {
			return Import{}, err
		}
	}
	status.State, status.Message = status.describe(p)
	return status, nil
}

// reachedAt returns the time of the newest thing that is still to be read, or zero while some repository has not been looked at.
func (s *Service) reachedAt(ctx context.Context, r Reader) (reached time.Time, err error) {
	if unpolled, err := r.HasUnpolledRepository(ctx); err != nil || unpolled {
		return reached, err
	}
	repository, found, err := r.RepositoryToScan(ctx, time.Unix(0, 0))
	if err != nil {
		return reached, err
	}
	if found {
		reached = repository.Position.Unlisted.End()
	}
	runs, err := r.UnreadRuns(ctx, s.now(), time.Unix(0, 0), 1)
	if len(runs) > 0 {
		reached = domain.Later(reached, runs[0].CreatedAt)
	}
	return reached, err
}

// problem returns why there is nothing at all to import, or nil if there is something.
func (t Tally) problem(p Progress, skipped []SkippedRepository) *Problem {
	switch {
	case t.Repositories == 0 && !p.RepositoriesListedAt.IsZero():
		return new(noRepositories)
	case t.Repositories > 0 && t.Unreadable == t.Repositories:
		problem := skipped[0].Problem
		problem.Message = "No repository can be read. " + problem.Message
		return &problem
	default:
		return nil
	}
}

func asSkipped(repository TrackedRepository) SkippedRepository {
	if repository.IsSkipped() {
		return SkippedRepository{Name: repository.Name, Problem: *repository.Problem}
	}
	return SkippedRepository{Name: repository.Name, Problem: runsUnreadable}
}

func (i Import) describe(p Progress) (State, string) {
	switch {
	case i.Problem != nil && i.Problem.IsTemporary():
		return Waiting, i.Problem.Error() + " The import carries on by itself."
	case i.Problem != nil:
		return Failed, i.Problem.Error()
	case p.RepositoriesListedAt.IsZero():
		return Running, "Looking for repositories."
	case i.RepositoriesDone < i.Repositories:
		return Running, "Importing jobs, newest first." + i.describeSkipped()
	default:
		return Done, "The import is done, and new runs are checked for every few minutes." + i.describeSkipped()
	}
}

// describeSkipped names the first few skipped repositories, and gives the reason and the fix for the first.
func (i Import) describeSkipped() string {
	if len(i.Skipped) == 0 {
		return ""
	}
	first := i.Skipped[0].Problem
	alike := slices.DeleteFunc(slices.Clone(i.Skipped), func(r SkippedRepository) bool { return r.Problem != first })
	names := domain.Map(alike[:min(len(alike), maxSkippedNamed)], func(r SkippedRepository) string { return r.Name })

	text := fmt.Sprintf(" Could not read %s. %v", strings.Join(names, ", "), &first)
	if others := i.RepositoriesSkipped - len(names); others > 0 {
		text += fmt.Sprintf(" %d more could not be read either.", others)
	}
	return text
}

// IsImportingSince reports whether jobs from some time or later have yet to be imported, at first or after an outage, so that sums
// since then are too low. It checks no caller, because it serves background work.
func (s *Service) IsImportingSince(ctx context.Context, orgID string, since time.Time) (importing bool, err error) {
	err = s.store.View(ctx, orgID, func(r Reader) error {
		c, found, err := r.Connection(ctx)
		if err != nil || !found || c.APIURL != s.apiURL() {
			return err
		}
		// An import that has failed may never go on, and must not be waited for.
		if problem := c.Progress.Problem; problem != nil && !problem.IsTemporary() {
			return nil
		}
		importing, err = r.HasImportSince(ctx, since)
		return err
	})
	return importing, err
}

// Breakage returns the problem that stops an organization's import until someone fixes it, or nil if there is none.
// If it stops all reading, readAt is when GitHub was last read. It checks no caller, because it serves background work.
func (s *Service) Breakage(ctx context.Context, orgID string) (problem *Problem, readAt time.Time, err error) {
	err = s.store.View(ctx, orgID, func(r Reader) error {
		c, found, err := r.Connection(ctx)
		if err != nil || !found {
			return err
		}
		status, err := s.importStatus(ctx, r, c)
		if err != nil || status.State != Failed {
			return err
		}
		problem = status.Problem
		if c.Progress.Problem != nil {
			readAt = status.CheckedAt
		}
		return nil
	})
	return problem, readAt, err
}
