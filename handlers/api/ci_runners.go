package api

import (
	"encoding/json"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci"
	"autopilot/handlers/auth"
)

type runnerJSON struct {
	Label string `json:"label"`
	ci.Machine
	SentAs       string    `json:"sent_as"`
	Image        *string   `json:"image"`
	MemoryGiB    *float64  `json:"memory_gib"`
	USDPerMinute *float64  `json:"usd_per_minute"`
	Retired      bool      `json:"retired"`
	Source       ci.Source `json:"source"`
	State        ci.State  `json:"state"`
	Level        ci.Tier   `json:"level"`
}

type providerRunnersJSON struct {
	Provider string       `json:"provider"`
	Runners  []runnerJSON `json:"runners"`
}

func (h CI) labels(c echo.Context) error {
	return h.labelsAt(c, LevelQuery(c))
}

func (h CI) labelsAt(c echo.Context, level ci.Level) error {
	setup, err := h.Service.Setup(c.Request().Context(), auth.Caller(c), level)
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"providers": domain.Map(ci.ByProvider(setup.Listed()), func(group []ci.Standing) providerRunnersJSON {
		return providerRunnersJSON{Provider: group[0].Provider, Runners: domain.Map(group, func(r ci.Standing) runnerJSON {
			return runnerJSON{
				Label: r.Label, Machine: r.Machine, SentAs: r.Target, Image: orNull(r.Image), MemoryGiB: orNull(r.MemoryGiB),
				USDPerMinute: r.USDPerMinute, Retired: r.Retired, Source: r.Source, State: r.State, Level: r.Tier,
			}
		})}
	})})
}

func (h CI) setLabels(c echo.Context) error {
	var input struct {
		ci.Level
		Labels json.RawMessage `json:"labels"`
	}
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := refuseLevelInQuery(c, input.Level); err != nil {
		return err
	}
	choices, err := ci.DecodeLabelChoices(input.Labels)
	if err != nil {
		return err
	}
	if err := h.Service.SetLabels(c.Request().Context(), auth.Caller(c), input.Level, choices); err != nil {
		return err
	}
	return h.labelsAt(c, input.Level)
}

func (h CI) clearLabel(c echo.Context) error {
	if err := h.Service.ClearLabels(c.Request().Context(), auth.Caller(c), LevelQuery(c), []string{c.QueryParam("label")}); err != nil {
		return err
	}
	return h.labels(c)
}

func (h CI) ownRunners(c echo.Context) error {
	setup, err := h.Service.Setup(c.Request().Context(), auth.Caller(c), ci.Level{})
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"runners": neverNull(setup.Config.OwnRunners)})
}

func (h CI) saveOwnRunner(c echo.Context) error {
	var input ci.OwnRunnerInput
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Service.SaveOwnRunner(c.Request().Context(), auth.Caller(c), input); err != nil {
		return err
	}
	return h.ownRunners(c)
}

func (h CI) removeOwnRunner(c echo.Context) error {
	if err := h.Service.RemoveOwnRunner(c.Request().Context(), auth.Caller(c), c.QueryParam("label")); err != nil {
		return err
	}
	return h.ownRunners(c)
}
