package api

import (
	"encoding/json"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/ci"
	"autopilot/handlers/auth"
)

func (h CI) settings(c echo.Context) error {
	settings, err := h.Service.Settings(c.Request().Context(), auth.Caller(c), LevelQuery(c))
	if err != nil {
		return err
	}
	return ok(c, settings)
}

// refuseLevelInQuery stops a change that was meant for one repository from landing on the whole organization.
func refuseLevelInQuery(c echo.Context, inBody ci.Level) error {
	if LevelQuery(c) != (ci.Level{}) && inBody == (ci.Level{}) {
		return domain.Invalid("repository", "goes in the body of a PUT, not in its query")
	}
	return nil
}

func (h CI) replaceSettings(c echo.Context) error {
	var input ci.SettingsInput
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := refuseLevelInQuery(c, input.Level); err != nil {
		return err
	}
	settings, err := h.Service.ReplaceSettings(c.Request().Context(), auth.Caller(c), input)
	if err != nil {
		return err
	}
	return ok(c, settings)
}

func (h CI) levels(c echo.Context) error {
	levels, err := h.Service.Levels(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"levels": neverNull(levels)})
}

type changeJSON struct {
	At      time.Time       `json:"changed_at"`
	By      string          `json:"changed_by"`
	Subject string          `json:"subject"`
	Field   string          `json:"field"`
	From    json.RawMessage `json:"from"`
	To      json.RawMessage `json:"to"`
}

func (h CI) changes(c echo.Context) error {
	limit, err := domain.ParseLimit(c.QueryParam("limit"))
	if err != nil {
		return err
	}
	changes, err := h.Audit.Latest(c.Request().Context(), auth.Caller(c), audit.CI, limit)
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"changes": domain.Map(changes, func(change audit.Change) changeJSON {
		return changeJSON{
			At:      change.At,
			By:      change.By,
			Subject: change.Subject,
			Field:   change.Field,
			From:    json.RawMessage(change.From),
			To:      json.RawMessage(change.To),
		}
	})})
}
