package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

type ingestResultJSON struct {
	Accepted   int                `json:"accepted"`
	Duplicates int                `json:"duplicates"`
	Rejected   []eventProblemJSON `json:"rejected"`
	Warnings   []eventProblemJSON `json:"warnings"`
}

type eventProblemJSON struct {
	Index   int    `json:"index"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

func (h Sandboxes) ingest(c echo.Context) error {
	var batch sandbox.Batch
	if err := readJSON(c, &batch); err != nil {
		return err
	}
	result, err := h.Service.Ingest(c.Request().Context(), auth.Caller(c), batch)
	if err != nil {
		return err
	}
	return ok(c, ingestResultJSON{
		Accepted:   result.Accepted,
		Duplicates: result.Duplicates,
		Rejected: domain.Map(result.Rejected, func(r sandbox.Rejection) eventProblemJSON {
			return eventProblemJSON{Index: r.Index, Message: r.Message}
		}),
		Warnings: domain.Map(result.Warnings, func(w sandbox.FieldWarning) eventProblemJSON {
			return eventProblemJSON{Index: w.Index, Field: w.Field, Message: w.Field + ": " + w.Message}
		}),
	})
}
