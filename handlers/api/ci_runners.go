package api

import (
	"encoding/json"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/auth"
)

type runnerJSON struct {
	Label string `json:"label"`
	runners.Machine
	SentAs       string            `json:"sent_as"`
	Image        *string           `json:"image"`
	MemoryGiB    *float64          `json:"memory_gib"`
	USDPerMinute *float64          `json:"usd_per_minute"`
	Retired      bool              `json:"retired"`
	Source       settings.Source   `json:"source"`
	State        settings.State    `json:"state"`
	Level        settings.Tier     `json:"level"`
	Obstacle     *runners.Obstacle `json:"obstacle"`
}

type providerRunnersJSON struct {
	Provider string       `json:"provider"`
	Runners  []runnerJSON `json:"runners"`
}

func toRunnerJSON(r settings.RunnerStatus) runnerJSON {
	return runnerJSON{
		Label:        r.Label,
		Machine:      r.Machine,
		SentAs:       r.Target,
		Image:        domain.OrNil(r.Image),
		MemoryGiB:    domain.OrNil(r.MemoryGiB),
		USDPerMinute: r.USDPerMinute,
		Retired:      r.Retired,
		Source:       r.Source,
		State:        r.State,
		Level:        r.Tier,
		Obstacle:     domain.OrNil(r.Obstacle),
	}
}

func toProviderRunnersJSON(group []settings.RunnerStatus) providerRunnersJSON {
	return providerRunnersJSON{Provider: group[0].Provider, Runners: domain.Map(group, toRunnerJSON)}
}

func (h CI) labels(c echo.Context) error {
	return h.labelsAt(c, LevelQuery(c))
}

func (h CI) labelsAt(c echo.Context, level settings.Level) error {
	resolved, err := h.Settings.Resolve(c.Request().Context(), auth.Caller(c), level)
	if err != nil {
		return err
	}
	groups := settings.ByProvider(resolved.ListedRunners())
	return ok(c, map[string]any{"providers": domain.Map(groups, toProviderRunnersJSON)})
}

func (h CI) setLabels(c echo.Context) error {
	var input struct {
		settings.Level
		Labels json.RawMessage `json:"labels"`
	}
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := refuseLevelInQuery(c, input.Level); err != nil {
		return err
	}
	choices, err := settings.DecodeLabelChoices(input.Labels)
	if err != nil {
		return err
	}
	if err := h.Settings.SetLabels(c.Request().Context(), auth.Caller(c), input.Level, choices); err != nil {
		return err
	}
	return h.labelsAt(c, input.Level)
}

func (h CI) clearLabel(c echo.Context) error {
	if err := h.Settings.ClearLabels(c.Request().Context(), auth.Caller(c), LevelQuery(c), []string{c.QueryParam("label")}); err != nil {
		return err
	}
	return h.labels(c)
}

func (h CI) ownRunners(c echo.Context) error {
	own, err := h.Runners.OwnRunners(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"runners": neverNull(own)})
}

func (h CI) saveOwnRunner(c echo.Context) error {
	var input runners.OwnRunnerInput
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Runners.SaveOwnRunner(c.Request().Context(), auth.Caller(c), input); err != nil {
		return err
	}
	return h.ownRunners(c)
}

func (h CI) removeOwnRunner(c echo.Context) error {
	if err := h.Runners.RemoveOwnRunner(c.Request().Context(), auth.Caller(c), c.QueryParam("label")); err != nil {
		return err
	}
	return h.ownRunners(c)
}
