package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
	"autopilot/handlers/auth"
)

type connectionJSON struct {
	Connected   bool                `json:"connected"`
	APIURL      *string             `json:"api_url"`
	Method      *connection.Method  `json:"method"`
	Owner       *string             `json:"owner"`
	OwnerID     *int64              `json:"owner_id"`
	App         *connection.AppInfo `json:"app"`
	PendingApp  *connection.AppInfo `json:"pending_app"`
	ConnectedAt *time.Time          `json:"connected_at"`
	ConnectedBy *string             `json:"connected_by"`
	Import      *importJSON         `json:"import"`
	Keyless     keylessJSON         `json:"keyless"`
}

type keylessJSON struct {
	Available bool                    `json:"available"`
	State     connection.KeylessState `json:"state"`
	Message   string                  `json:"message"`
	Fix       *string                 `json:"fix"`
}

func toKeylessJSON(k connection.Keyless) keylessJSON {
	return keylessJSON{Available: k.State == connection.KeylessAvailable, State: k.State, Message: k.Message, Fix: domain.OrNil(k.Fix)}
}

type importJSON struct {
	State               connection.State     `json:"state"`
	RepositoriesDone    int                  `json:"repositories_done"`
	Repositories        int                  `json:"repositories"`
	Jobs                int64                `json:"jobs"`
	Message             string               `json:"message"`
	Since               time.Time            `json:"since"`
	ReachedAt           *time.Time           `json:"reached_at"`
	CheckedAt           *time.Time           `json:"checked_at"`
	Problem             *connection.Problem  `json:"problem"`
	ResumeAt            *time.Time           `json:"resume_at"`
	RepositoriesSkipped int                  `json:"repositories_skipped"`
	Skipped             []skippedJSON        `json:"skipped"`
	Notices             []connection.Problem `json:"notices"`
}

type skippedJSON struct {
	Repository string             `json:"repository"`
	Problem    connection.Problem `json:"problem"`
}

func toImportJSON(i connection.Import) *importJSON {
	return &importJSON{
		State:               i.State,
		RepositoriesDone:    i.RepositoriesDone,
		Repositories:        i.Repositories,
		Jobs:                i.Jobs,
		Message:             i.Message,
		Since:               i.Since,
		ReachedAt:           domain.OrNil(i.ReachedAt),
		CheckedAt:           domain.OrNil(i.CheckedAt),
		Problem:             i.Problem,
		ResumeAt:            domain.OrNil(i.ResumeAt),
		RepositoriesSkipped: i.RepositoriesSkipped,
		Notices:             neverNull(i.Notices),
		Skipped: neverNull(domain.Map(i.Skipped, func(r connection.SkippedRepository) skippedJSON {
			return skippedJSON{Repository: r.Name, Problem: r.Problem}
		})),
	}
}

func (h CI) connectionStatus(c echo.Context) error {
	status, err := h.Connection.Status(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}

	j := connectionJSON{
		Connected:   status.Connected,
		APIURL:      domain.OrNil(status.APIURL),
		Method:      domain.OrNil(status.Method),
		Owner:       domain.OrNil(status.Owner.Login),
		OwnerID:     domain.OrNil(status.Owner.ID),
		App:         status.App,
		PendingApp:  status.PendingApp,
		ConnectedAt: domain.OrNil(status.ConnectedAt),
		ConnectedBy: domain.OrNil(status.ConnectedBy),
		Keyless:     toKeylessJSON(status.Keyless),
	}
	if status.Connected {
		j.Import = toImportJSON(status.Import)
	}
	return ok(c, j)
}

func (h CI) connect(c echo.Context) error {
	var input connection.TokenInput
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Connection.ConnectToken(c.Request().Context(), auth.Caller(c), input); err != nil {
		return err
	}
	return h.connectionStatus(c)
}

func (h CI) disconnect(c echo.Context) error {
	if err := h.Connection.Disconnect(c.Request().Context(), auth.Caller(c)); err != nil {
		return err
	}
	return h.connectionStatus(c)
}

func (h CI) retryConnection(c echo.Context) error {
	if err := h.Connection.Retry(c.Request().Context(), auth.Caller(c)); err != nil {
		return err
	}
	return h.connectionStatus(c)
}
