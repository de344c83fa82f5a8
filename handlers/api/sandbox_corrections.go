package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

func (h Sandboxes) endRun(c echo.Context) error {
	var input sandbox.EndRunInput
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Service.EndRun(c.Request().Context(), auth.Caller(c), input); err != nil {
		return err
	}
	return ok(c, map[string]bool{"ended": true})
}

type sandboxKeyJSON struct {
	Provider string `json:"provider"`
	ID       string `json:"sandbox_id"`
}

func (h Sandboxes) reopenRun(c echo.Context) error {
	var input struct {
		sandboxKeyJSON
		Run int `json:"run"`
	}
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Service.ReopenRun(c.Request().Context(), auth.Caller(c), sandbox.Key(input.sandboxKeyJSON), input.Run); err != nil {
		return err
	}
	return ok(c, map[string]bool{"ended": false})
}

func (h Sandboxes) setVoided(voided bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		var input sandboxKeyJSON
		if err := readStrictJSON(c, &input); err != nil {
			return err
		}
		if err := h.Service.SetVoided(c.Request().Context(), auth.Caller(c), sandbox.Key(input), voided); err != nil {
			return err
		}
		return ok(c, map[string]bool{"voided": voided})
	}
}
