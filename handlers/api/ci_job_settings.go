package api

import (
	"maps"
	"slices"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/auth"
)

type pinJSON struct {
	settings.Level
	Job string `json:"job"`
}

type assignmentJSON struct {
	settings.Level
	Job string `json:"job"`
	// Key is a pointer so that a request that forgets it is not taken to say that the job is not routed.
	Key *string `json:"key"`
}

type ambiguousJobJSON struct {
	workflowJSON
	Job  string   `json:"job"`
	Keys []string `json:"keys"`
}

func toAmbiguousJobJSON(job routing.AmbiguousJob) ambiguousJobJSON {
	return ambiguousJobJSON{workflowJSON: toWorkflowJSON(job.Repository, job.Workflow), Job: job.Job, Keys: job.Keys}
}

func (h CI) pins(c echo.Context) error {
	return h.pinsAt(c, LevelQuery(c))
}

func (h CI) pinsAt(c echo.Context, level settings.Level) error {
	workflows, err := h.Settings.JobSettings(c.Request().Context(), auth.Caller(c), level)
	if err != nil {
		return err
	}

	pins := []pinJSON{}
	for _, workflow := range workflows {
		for _, key := range workflow.Pins {
			pins = append(pins, pinJSON{Level: workflow.Level, Job: key})
		}
	}
	return ok(c, map[string]any{"pins": pins})
}

func (h CI) pin(c echo.Context) error {
	var input pinJSON
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := refuseLevelInQuery(c, input.Level); err != nil {
		return err
	}
	if err := h.Settings.SetPinned(c.Request().Context(), auth.Caller(c), input.Level, input.Job, true); err != nil {
		return err
	}
	return h.pinsAt(c, input.Level)
}

func (h CI) unpin(c echo.Context) error {
	if err := h.Settings.SetPinned(c.Request().Context(), auth.Caller(c), LevelQuery(c), c.QueryParam("job"), false); err != nil {
		return err
	}
	return h.pins(c)
}

func (h CI) assignments(c echo.Context) error {
	return h.assignmentsAt(c, LevelQuery(c))
}

func (h CI) assignmentsAt(c echo.Context, level settings.Level) error {
	ctx := c.Request().Context()
	workflows, err := h.Settings.JobSettings(ctx, auth.Caller(c), level)
	if err != nil {
		return err
	}
	ambiguous, err := h.Routing.AmbiguousJobs(ctx, auth.Caller(c), level)
	if err != nil {
		return err
	}

	assignments := []assignmentJSON{}
	for _, workflow := range workflows {
		for _, job := range slices.Sorted(maps.Keys(workflow.Assignments)) {
			assignments = append(assignments, assignmentJSON{Level: workflow.Level, Job: job, Key: new(workflow.Assignments[job])})
		}
	}
	return ok(c, map[string]any{"assignments": assignments, "ambiguous": domain.Map(ambiguous, toAmbiguousJobJSON)})
}

func (h CI) assign(c echo.Context) error {
	var input assignmentJSON
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := refuseLevelInQuery(c, input.Level); err != nil {
		return err
	}
	if input.Key == nil {
		return domain.Invalid("key", `is needed: the job's key in the workflow file, or "" for a job that is not routed`)
	}
	if err := h.Settings.Assign(c.Request().Context(), auth.Caller(c), input.Level, input.Job, *input.Key); err != nil {
		return err
	}
	return h.assignmentsAt(c, input.Level)
}

func (h CI) unassign(c echo.Context) error {
	if err := h.Settings.Unassign(c.Request().Context(), auth.Caller(c), LevelQuery(c), c.QueryParam("job")); err != nil {
		return err
	}
	return h.assignments(c)
}
