package citab

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/views/ui"
)

const exportPath = "/api/v1/tenant/ci/autopilot/export.csv"

// filterParams are the parameters that hold a reports.Filter.
var filterParams = []string{"repository", "workflow_path", "workflow", "job", "provider"}

// JobsLink returns the address of the list of a filter's jobs, for the default period.
func JobsLink(filter reports.Filter) ui.Link {
	return withFilter(ui.Link{Path: JobsPath}, filter)
}

func withFilter(link ui.Link, f reports.Filter) ui.Link {
	return link.With("repository", f.Level.Repository, "workflow_path", f.Level.WorkflowPath, "workflow", f.WorkflowName, "job", f.Job, "provider", f.Provider)
}

// dated returns the address of a view, with nothing but the period in view.
func (t Tab) dated(path string) ui.Link {
	return t.Here.Only(ui.RangeParams...).At(path)
}

// reportLink returns the address of a filter's report, for the period in view.
func (t Tab) reportLink(filter reports.Filter) ui.Link {
	return withFilter(t.dated(OverviewPath), filter)
}

// including returns the tab with an address whose period includes a time: the period in view, or else that time's month.
func (t Tab) including(at time.Time) Tab {
	if period := t.Range.Period; at.Before(period.From) || !at.Before(period.To) {
		month := domain.MonthOffset(at.In(t.zone()), 0)
		t.Here = t.Here.With("range", "", "from", month.Format(time.DateOnly), "to", month.AddDate(0, 1, -1).Format(time.DateOnly))
	}
	return t
}

// jobsLink is JobsLink for the period in view, with more parameters as names and values in pairs.
func (t Tab) jobsLink(filter reports.Filter, params ...string) ui.Link {
	return withFilter(t.dated(JobsPath), filter).With(params...)
}

// runLink returns the address of a run's page, and keeps the period in view for the way back.
func (t Tab) runLink(run routing.RunKey) ui.Link {
	return t.dated(RunPath).With("repository", run.Repository, "run_id", run.ID)
}

// failuresLink leads to the jobs that a failure rate counts. Only a job's own rate counts routing jobs.
func (t Tab) failuresLink(filter reports.Filter) ui.Link {
	link := t.jobsLink(filter, "conclusion", reports.ConclusionFailed)
	if filter.Job == "" {
		return link.With(string(reports.FlagRoutingJob), "false")
	}
	return link
}

// exportLink returns the address of the CSV of what is in view: of its groups, or of single jobs if by is empty.
func (t Tab) exportLink(by reports.Grouping) ui.Link {
	params := filterParams
	if t.Here.Path == JobsPath {
		params = slices.Concat(filterParams, reports.JobParams)
	}
	period := t.Range.Query()
	return t.Here.Only(params...).At(exportPath).With("from", period.From, "to", period.To, "group_by", string(by))
}
