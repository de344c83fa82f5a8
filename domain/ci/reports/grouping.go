package reports

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/settings"
)

// Grouping is one way of splitting a report. The values are part of the API.
type Grouping string

// The groupings.
const (
	ByProvider   Grouping = "provider"
	ByRepository Grouping = "repository"
	ByWorkflow   Grouping = "workflow"
	ByJob        Grouping = "job"
)

// Groupings lists every grouping.
var Groupings = []Grouping{ByProvider, ByRepository, ByWorkflow, ByJob}

// Rows returns the report's rows for a grouping.
func (r Report) Rows(by Grouping) []Row {
	return map[Grouping][]Row{ByProvider: r.ByProvider, ByRepository: r.ByRepository, ByWorkflow: r.ByWorkflow, ByJob: r.ByJob}[by]
}

// GroupJobs returns the report on a query's jobs, and the grouping that groupBy names. It refuses a filter that only single
// jobs have, since ignoring it would give sums that are too large.
func (s *Service) GroupJobs(ctx context.Context, caller account.Caller, query JobQuery, groupBy string) (Report, Grouping, error) {
	var problems domain.FieldErrors
	by := domain.ParseEnum("group_by", groupBy, Groupings, &problems)
	if name, found := query.firstJobParam(); found {
		problems.Add(name, "selects single jobs, and cannot be used with group_by")
	}
	if err := problems.Err(); err != nil {
		return Report{}, "", err
	}
	report, err := s.Report(ctx, caller, query.Query)
	if err == nil && by != ByProvider {
		err = report.Purged.Require(report.Period, "Costs by "+string(by))
	}
	return report, by, err
}

// Narrow returns the filter for one row of the report that f selects. It returns false if no filter selects just that
// row's jobs, as for a job that has no name, or a workflow that has neither a name nor a path.
func (f Filter) Narrow(by Grouping, row Group) (narrowed Filter, exact bool) {
	switch by {
	case ByProvider:
		f.Provider = row.Provider
		return f, row.Provider != ""
	case ByRepository:
		f.Level.Repository = row.Repository
		return f, isCanonical(f.Level)
	case ByWorkflow:
		f.Level = row.Level()
		f.WorkflowName = row.Workflow.Name
		return f, isCanonical(f.Level) && domain.Normalize(row.Workflow.Key()) != ""
	default:
		f, exact = f.Narrow(ByWorkflow, row)
		f.Job = row.Job
		return f, exact && row.Job != "" && jobname.Normalize(row.Job) == row.Job
	}
}

// isCanonical reports whether a level that GitHub reported would be read back as itself.
func isCanonical(level settings.Level) bool {
	parsed, err := settings.ParseLevel(level)
	return err == nil && parsed == level
}
