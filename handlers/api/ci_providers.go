package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/auth"
)

type ciProviderJSON struct {
	Provider     string   `json:"provider"`
	DisplayName  string   `json:"display_name"`
	Note         string   `json:"note"`
	Connected    bool     `json:"connected"`
	ProvenLabels []string `json:"proven_labels"`
	settings.Limits
	AllowSecrets        bool             `json:"allow_secrets"`
	Premium             *bool            `json:"premium"`
	Usage               routing.Usage    `json:"usage"`
	StalledUntil        *time.Time       `json:"stalled_until"`
	StalledRepositories []stallJSON      `json:"stalled_repositories"`
	FailingJobs         []failingJobJSON `json:"failing_jobs"`
}

type stallJSON struct {
	Repository string    `json:"repository"`
	Until      time.Time `json:"skipped_until"`
}

type failingJobJSON struct {
	workflowJSON
	Job   string    `json:"job"`
	Until time.Time `json:"skipped_until"`
}

func toCIProviderJSON(p routing.ProviderStatus) ciProviderJSON {
	return ciProviderJSON{
		Provider:     p.Name,
		DisplayName:  p.DisplayName,
		Note:         p.Note,
		Connected:    p.Connected,
		ProvenLabels: neverNull(p.ProvenLabels),
		Limits:       p.Limits,
		AllowSecrets: !p.NoSecrets,
		Premium:      p.Premium,
		Usage:        p.Usage,
		StalledUntil: domain.OrNil(p.StalledUntil),
		StalledRepositories: domain.Map(p.StalledRepositories, func(s routing.Stall) stallJSON {
			return stallJSON{Repository: s.Repository, Until: s.Until}
		}),
		FailingJobs: domain.Map(p.FailingJobs, func(j routing.FailingJob) failingJobJSON {
			return failingJobJSON{workflowJSON: toWorkflowJSON(j.Repository, j.Workflow), Job: j.Job, Until: j.Until}
		}),
	}
}

func (h CI) providers(c echo.Context) error {
	providers, err := h.Routing.ProviderStatuses(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"providers": domain.Map(providers, toCIProviderJSON)})
}

func (h CI) setProvider(c echo.Context) error {
	var input settings.ProviderInput
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Settings.SetProvider(c.Request().Context(), auth.Caller(c), input); err != nil {
		return err
	}
	return h.providers(c)
}

func (h CI) suggestions(c echo.Context) error {
	suggestions, err := h.Settings.Suggestions(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"suggestions": neverNull(suggestions)})
}

func (h CI) suggest(c echo.Context) error {
	if err := auth.Caller(c).RequireMember(); err != nil {
		return err
	}
	var input struct {
		Provider string `json:"provider"`
		Note     string `json:"note"`
	}
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Settings.Suggest(c.Request().Context(), auth.Caller(c), input.Provider, input.Note); err != nil {
		return err
	}
	return h.suggestions(c)
}

func (h CI) dismissSuggestion(c echo.Context) error {
	if err := h.Settings.DismissSuggestion(c.Request().Context(), auth.Caller(c), c.QueryParam("provider")); err != nil {
		return err
	}
	return h.suggestions(c)
}
