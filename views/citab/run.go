package citab

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

const shortCommitLength = 7

// runFacts is what a run's jobs say of the run as a whole.
type runFacts struct {
	started    time.Time
	branch     string
	commit     string
	billed     time.Duration
	totals     routing.Totals
	unreported routing.Totals // of its placeholders, which are part of totals
}

func factsOf(run reports.Run) (facts runFacts) {
	times := domain.Map(run.Decisions, func(d routing.Decision) time.Time { return d.At })
	for _, job := range run.Jobs {
		times = append(times, job.At)
		facts.branch = cmp.Or(facts.branch, job.Report.Branch)
		facts.commit = cmp.Or(facts.commit, job.Report.Commit)
		facts.billed += job.BilledTime()
		facts.totals = facts.totals.Plus(job.Totals, 1)
		if job.Report.Stage == routing.Unreported {
			facts.unreported = facts.unreported.Plus(job.Totals, 1)
		}
	}
	facts.started = slices.MinFunc(times, time.Time.Compare) // a run has a job or a decision
	return facts
}

// filterAbove returns the filter of a run's workflow, or of its repository if none selects that workflow.
func filterAbove(run reports.Run) reports.Filter {
	if filter, exact := (reports.Filter{}).Narrow(reports.ByWorkflow, reports.Group{Repository: run.Repository, Workflow: run.Workflow}); exact {
		return filter
	}
	return reports.Filter{Level: settings.Level{Repository: run.Repository}}
}

// addressOnGitHub is empty if the run's host is not known.
func addressOnGitHub(run reports.Run) string {
	if run.Host == "" {
		return ""
	}
	return (&url.URL{Scheme: "https", Host: run.Host, Path: "/" + run.Repository + "/actions/runs/" + run.ID}).String()
}
