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

func (h Sandboxes) setVoided(voided bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		var input struct {
			Provider  string `json:"provider"`
			SandboxID string `json:"sandbox_id"`
		}
		if err := readStrictJSON(c, &input); err != nil {
			return err
		}
		key := sandbox.Key{Provider: input.Provider, ID: input.SandboxID}
		if err := h.Service.SetVoided(c.Request().Context(), auth.Caller(c), key, voided); err != nil {
			return err
		}
		return ok(c, map[string]bool{"voided": voided})
	}
}
