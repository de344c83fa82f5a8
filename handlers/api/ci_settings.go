package api

import (
	"encoding/json"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/auth"
)

// valuesJSON writes null for the settings that are stored only when they are set. A PUT keeps those if they are left out, so
// without the null, writing back what was read would not restore them.
type valuesJSON struct {
	settings.Values
	RolloutPercent *int  `json:"rollout_percent"`
	Rescue         *bool `json:"rescue"`
}

func toValuesJSON(values settings.Values) valuesJSON {
	return valuesJSON{Values: values, RolloutPercent: values.RolloutPercent, Rescue: values.Rescue}
}

type levelSettingsJSON struct {
	settings.LevelSettings
	Own valuesJSON `json:"own"`
}

type knownLevelJSON struct {
	settings.KnownLevel
	Own valuesJSON `json:"own"`
}

func (h CI) settings(c echo.Context) error {
	current, err := h.Settings.LevelSettings(c.Request().Context(), auth.Caller(c), LevelQuery(c))
	if err != nil {
		return err
	}
	return ok(c, levelSettingsJSON{LevelSettings: current, Own: toValuesJSON(current.Own)})
}

// refuseLevelInQuery stops a change that was meant for one repository from landing on the whole organization.
func refuseLevelInQuery(c echo.Context, inBody settings.Level) error {
	if LevelQuery(c) != (settings.Level{}) && inBody == (settings.Level{}) {
		return domain.Invalid("repository", "goes in the body of a PUT, not in its query")
	}
	return nil
}

func (h CI) replaceSettings(c echo.Context) error {
	var input settings.ValuesInput
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := refuseLevelInQuery(c, input.Level); err != nil {
		return err
	}
	current, err := h.Settings.ReplaceSettings(c.Request().Context(), auth.Caller(c), input)
	if err != nil {
		return err
	}
	return ok(c, levelSettingsJSON{LevelSettings: current, Own: toValuesJSON(current.Own)})
}

func (h CI) levels(c echo.Context) error {
	levels, err := h.Settings.Levels(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"levels": domain.Map(levels, func(level settings.KnownLevel) knownLevelJSON {
		return knownLevelJSON{KnownLevel: level, Own: toValuesJSON(level.Own)}
	})})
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
