package reports

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/routing"
)

// JobReader reads single jobs.
type JobReader interface {
	// ListJobs returns only jobs that count in reports, which leaves out skipped jobs and a re-run's copies.
	ListJobs(ctx context.Context, filter JobFilter, page JobPage) ([]routing.Job, error)
}

// JobList is a page of jobs. All of its pages add up to the report under the same filter.
type JobList struct {
	Filter JobFilter
	Jobs   []routing.Job
	Next   string // the cursor of the next page, if there is one
	// Purged is zero unless the period begins in purged time, most of whose jobs are then missing.
	Purged domain.Horizon
}

// Jobs returns a page of jobs.
func (s *Service) Jobs(ctx context.Context, caller account.Caller, query JobQuery) (JobList, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (list JobList, err error) {
		if list.Filter, err = s.resolveJobs(ctx, r, caller, query); err != nil {
			return list, err
		}
		page, err := parseJobPage(query.Params)
		if err != nil {
			return list, err
		}

		horizon, err := r.Horizon(ctx)
		if err != nil {
			return list, err
		}
		list.Purged = horizon.Within(list.Filter.Period)

		// One more row than the page holds shows whether there is a next page.
		limit := page.Limit
		page.Limit++
		list.Jobs, err = r.ListJobs(ctx, list.Filter, page)
		if len(list.Jobs) > limit {
			list.Jobs = list.Jobs[:limit]
			list.Next = page.cursorAfter(list.Jobs[limit-1])
		}
		return list, err
	})
}

// ResolveJobs returns the filter that a query stands for.
func (s *Service) ResolveJobs(ctx context.Context, caller account.Caller, query JobQuery) (JobFilter, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (JobFilter, error) { return s.resolveJobs(ctx, r, caller, query) })
}

func (s *Service) resolveJobs(ctx context.Context, r Reader, caller account.Caller, query JobQuery) (filter JobFilter, err error) {
	if filter.Period, filter.Filter, err = query.Resolve(ctx, r, caller.Org.Zone, s.now()); err != nil {
		return filter, err
	}
	err = filter.parseParams(query.Params)
	return filter, err
}

// EachJob visits every job that matches, newest first. It reads a page at a time, and holds no transaction while it visits,
// so a slow download costs neither memory nor a connection. It refuses a period that begins in purged time.
func (s *Service) EachJob(ctx context.Context, caller account.Caller, filter JobFilter, visit func(routing.Job) error) error {
	page := JobPage{Limit: domain.MaxLimit}
	for {
		jobs, err := storage.Read(ctx, s.store, caller, func(r Reader) ([]routing.Job, error) {
			horizon, err := r.Horizon(ctx)
			if err == nil {
				err = horizon.Require(filter.Period, "Single jobs")
			}
			if err != nil {
				return nil, err
			}
			return r.ListJobs(ctx, filter, page)
		})
		if err != nil {
			return err
		}
		for _, job := range jobs {
			if err := visit(job); err != nil {
				return err
			}
		}
		if len(jobs) < page.Limit {
			return nil
		}
		page.After = positionOf(jobs[len(jobs)-1])
	}
}
