package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/routing"
)

// maxFilteredRuns is where GitHub ends a filtered list of runs, with no sign but its total.
const maxFilteredRuns = 1000

type apiRun struct {
	workflowRun
	Status     string     `json:"status"`
	CreatedAt  time.Time  `json:"created_at"`
	Repository repository `json:"repository"`
}

func (r apiRun) toRun() connection.Run {
	return connection.Run{
		ID:           r.ID,
		Attempt:      max(r.RunAttempt, 1),
		WorkflowPath: domain.Truncate(r.Path, maxTextBytes),
		Completed:    r.Status == "completed",
		CreatedAt:    r.CreatedAt.UTC(),
		UpdatedAt:    cmp.Or(r.UpdatedAt, r.CreatedAt).UTC(),
	}
}

type runsPage struct {
	Total int      `json:"total_count"`
	Runs  []apiRun `json:"workflow_runs"`
}

// toRuns fails if the runs show that the repository's name has passed to another since it was listed.
func toRuns(repository connection.Repository, listed []apiRun) ([]connection.Run, error) {
	var runs []connection.Run
	for _, run := range distinct(listed, func(run apiRun) int64 { return run.ID }) {
		if run.Repository.ID != 0 && run.Repository.ID != repository.ID {
			return nil, new(repositoryNotFound)
		}
		if run.CreatedAt.IsZero() {
			return nil, unreachable(errUnreadable)
		}
		runs = append(runs, run.toRun())
	}
	return runs, nil
}

// repositoryPath returns the path of something in a repository.
func repositoryPath(repository connection.Repository, rest string) string {
	return strings.Join(domain.Map(strings.Split("/repos/"+repository.Name+rest, "/"), url.PathEscape), "/")
}

func (s *source) LatestRuns(ctx context.Context, repository connection.Repository, etag string) (connection.RunPage, error) {
	// With no filter the address never changes, so a quiet repository answers 304, which the rate limit does not count.
	// An ETag holds only for the token that it was given to.
	query := url.Values{"per_page": {strconv.Itoa(pageSize)}, "exclude_pull_requests": {"true"}}
	var page runsPage
	a, err := s.do(ctx, call{path: repositoryPath(repository, "/actions/runs"), query: query, etag: etag}, &page)
	if err != nil || a.status == http.StatusNotModified {
		return connection.RunPage{Unchanged: true}, err
	}

	runs, err := toRuns(repository, page.Runs)
	return connection.RunPage{Runs: runs, HasOlder: a.nextPage() != nil || page.Total > len(runs), Version: a.header.Get("ETag")}, err
}

func (s *source) RunsIn(ctx context.Context, repository connection.Repository, window connection.Window) ([]connection.Run, time.Time, error) {
	for {
		created := window.From.UTC().Format(time.RFC3339) + ".." + window.To.UTC().Format(time.RFC3339)
		query := url.Values{"created": {created}, "exclude_pull_requests": {"true"}}
		canSplit := window.To.After(window.From)
		var listed []apiRun
		total := 0
		err := eachPage(ctx, s, repositoryPath(repository, "/actions/runs"), query, func(page runsPage) bool {
			listed = append(listed, page.Runs...)
			total = max(total, page.Total, len(listed))
			return total < maxFilteredRuns || !canSplit && len(listed) < maxFilteredRuns
		})
		if err != nil {
			return nil, time.Time{}, err
		}

		if total >= maxFilteredRuns && canSplit {
			// Aiming at half of the limit leaves room for runs that are not spread evenly.
			span := window.To.Sub(window.From) / time.Duration(total) * (maxFilteredRuns / 2)
			window.From = window.To.Add(-span.Truncate(time.Second))
			continue
		}
		if total > maxFilteredRuns {
			slog.WarnContext(ctx, "GitHub lists only some of the runs that were created in one second", "repository", repository.Name, "at", window.To)
		}
		runs, err := toRuns(repository, listed)
		return runs, window.From, err
	}
}

func (s *source) Run(ctx context.Context, repository connection.Repository, runID int64) (connection.Run, error) {
	var run apiRun
	if _, err := s.do(ctx, call{path: repositoryPath(repository, fmt.Sprintf("/actions/runs/%d", runID))}, &run); err != nil {
		return connection.Run{}, err
	}
	runs, err := toRuns(repository, []apiRun{run})
	if err != nil {
		return connection.Run{}, err
	}
	return runs[0], nil
}

func (s *source) Jobs(ctx context.Context, repository connection.Repository, runID int64) ([]routing.JobEvent, error) {
	jobs, err := s.listJobs(ctx, repository, runID, pageSize)
	// GitHub can run out of time on a full page of jobs that have many steps, however often it is asked.
	if problem, ok := errors.AsType[*connection.Problem](err); ok && problem.Kind == connection.Unreachable && problem.RetryAfter == 0 {
		return s.listJobs(ctx, repository, runID, smallPageSize)
	}
	return jobs, err
}

func (s *source) listJobs(ctx context.Context, repository connection.Repository, runID int64, perPage int) (jobs []routing.JobEvent, err error) {
	type page struct {
		Jobs []workflowJob `json:"jobs"`
	}
	path := repositoryPath(repository, fmt.Sprintf("/actions/runs/%d/jobs", runID))
	err = eachPage(ctx, s, path, url.Values{"filter": {"all"}, "per_page": {strconv.Itoa(perPage)}}, func(p page) bool {
		for _, job := range p.Jobs {
			// A status has the name of the delivery that announces it. A job that is only requested or pending has had none.
			if _, isAnnounced := stageByAction[job.Status]; isAnnounced {
				jobs = append(jobs, *job.toEvent(job.Status))
			}
		}
		return true
	})
	return distinct(jobs, func(job routing.JobEvent) int64 { return job.ID }), err
}
