package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

func (h Sandboxes) settings(c echo.Context) error {
	settings, err := h.Service.Settings(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, settings)
}

func (h Sandboxes) changeSettings(c echo.Context) error {
	var change sandbox.SettingsChange
	if err := readStrictJSON(c, &change); err != nil {
		return err
	}
	settings, err := h.Service.ChangeSettings(c.Request().Context(), auth.Caller(c), change)
	if err != nil {
		return err
	}
	return ok(c, settings)
}
