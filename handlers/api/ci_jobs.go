package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
)

var stageNames = map[routing.Stage]string{
	routing.Unreported: "placed",
	routing.Queued:     "queued",
	routing.InProgress: "in_progress",
	routing.Completed:  "completed",
}

// ciJobJSON has null for what is not known.
type ciJobJSON struct {
	workflowJSON
	Job           string         `json:"job"`
	Name          *string        `json:"name"`
	RunID         *string        `json:"run_id"`
	Attempt       *int           `json:"run_attempt"`
	JobID         *int64         `json:"job_id"`
	Branch        *string        `json:"branch"`
	Commit        *string        `json:"commit"`
	Provider      string         `json:"provider"`
	Runner        string         `json:"runner"`
	Status        string         `json:"status"`
	Conclusion    *string        `json:"conclusion"`
	CountedAt     time.Time      `json:"counted_at"`
	CompletedAt   *time.Time     `json:"completed_at"`
	WaitSeconds   *float64       `json:"wait_seconds"`
	RunSeconds    *float64       `json:"run_seconds"`
	BilledMinutes *float64       `json:"billed_minutes"`
	Jobs          int64          `json:"jobs"`
	Cost          *pricing.Money `json:"estimated_cost_usd"`
	Saved         *pricing.Money `json:"saved_usd"`
	Estimated     bool           `json:"estimated"`
	Unpriced      bool           `json:"unpriced"`
	Routed        bool           `json:"routed"`
	RoutingJob    bool           `json:"routing_job"`
	DecisionID    *string        `json:"decision_id"`
}

func toCIJobJSON(job routing.Job, zone *time.Location) ciJobJSON {
	report := job.Report
	j := ciJobJSON{
		workflowJSON: toWorkflowJSON(job.Run.Repository, job.Workflow),
		Job:          job.Group,
		Name:         domain.OrNil(report.Name),
		RunID:        domain.OrNil(job.Run.ID),
		Attempt:      domain.OrNil(report.RanInAttempt()),
		JobID:        domain.OrNil(report.ID),
		Branch:       domain.OrNil(report.Branch),
		Commit:       domain.OrNil(report.Commit),
		Provider:     job.Provider,
		Runner:       job.RunnerLabel(),
		Status:       stageNames[report.Stage],
		Conclusion:   domain.OrNil(report.Conclusion),
		CountedAt:    job.At.In(zone),
		Jobs:         job.Jobs,
		Estimated:    job.Estimated > 0,
		Unpriced:     job.Unpriced > 0,
		Routed:       job.Routed > 0,
		RoutingJob:   job.IsRouting,
		DecisionID:   domain.OrNil(job.DecisionID),
	}
	if wait, known := job.Wait(); known {
		j.WaitSeconds = new(wait.Seconds())
	}
	if report.Ran() {
		j.CompletedAt = new(report.Completed.In(zone))
		j.RunSeconds = new(float64(job.RunMS) / 1000)
	}
	if !j.Unpriced {
		j.Cost = &job.Cost
		j.Saved = &job.Saved
	}
	if report.Ran() && !j.Unpriced {
		j.BilledMinutes = new(job.BilledTime().Minutes())
	}
	return j
}

// CIJobQuery reads the parameters of a list of jobs.
func CIJobQuery(c echo.Context) reports.JobQuery {
	return reports.JobQuery{Query: CIReportQuery(c), Params: c.QueryParams()}
}

func (h CI) jobs(c echo.Context) error {
	list, err := h.Reports.Jobs(c.Request().Context(), auth.Caller(c), CIJobQuery(c))
	if err != nil {
		return err
	}
	period := list.Filter.Period
	jobs := domain.Map(list.Jobs, func(job routing.Job) ciJobJSON { return toCIJobJSON(job, period.From.Location()) })
	return ok(c, withPurged(map[string]any{"from": period.From, "to": period.To, "jobs": jobs, "next_cursor": domain.OrNil(list.Next)}, list.Purged))
}
