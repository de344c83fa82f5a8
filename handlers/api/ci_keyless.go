package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain/ci/keyless"
)

// WorkflowTokenPath is where a workflow gets its key.
const WorkflowTokenPath = "/api/v1/ci/github-actions/token"

// Keyless serves workflows that have no key yet.
type Keyless struct {
	Service *keyless.Service
}

// Register adds the route, which takes no key or sign-in.
func (h Keyless) Register(e *echo.Echo) {
	e.POST(WorkflowTokenPath, h.exchange)
}

type workflowKeyJSON struct {
	Token      string    `json:"token"`
	Repository string    `json:"repository"`
	ExpiresAt  time.Time `json:"expires_at"`
}

func (h Keyless) exchange(c echo.Context) error {
	var input struct {
		Token string `json:"token"`
	}
	if err := readJSON(c, &input); err != nil {
		return err
	}
	key, err := h.Service.Exchange(c.Request().Context(), input.Token)
	if err != nil {
		return err
	}
	return ok(c, workflowKeyJSON{Token: key.Secret, Repository: key.Repository, ExpiresAt: key.ExpiresAt})
}
