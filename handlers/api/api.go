// Package api is the JSON API. Each handler reads a request, calls the domain and answers.
package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/handlers/auth"
)

// The prefixes of the API's routes.
const (
	TenantPath  = "/api/v1/tenant"
	WebhookPath = "/api/v1/webhooks"
)

type success struct {
	Status string `json:"status"`
	Data   any    `json:"data"`
}

// Failure is the body of every error response.
type Failure struct {
	Status  string      `json:"status"`
	Code    domain.Code `json:"code"`
	Message string      `json:"message"`
}

func ok(c echo.Context, data any) error {
	return c.JSON(http.StatusOK, success{Status: "success", Data: data})
}

func neverNull[T any](items []T) []T {
	return append([]T{}, items...)
}

// periodQuery reads from, to and tz.
func periodQuery(c echo.Context) domain.PeriodQuery {
	return domain.PeriodQuery{From: c.QueryParam("from"), To: c.QueryParam("to"), Zone: c.QueryParam("tz")}
}

// PublicURL is the address at which users reach this server. If empty, each request's own is used.
type PublicURL string

// For returns the address, with no trailing slash.
func (u PublicURL) For(c echo.Context) string {
	if u != "" {
		return strings.TrimRight(string(u), "/")
	}
	return c.Scheme() + "://" + c.Request().Host
}

// Tenant tells a person or a key which organization they are in.
func Tenant(c echo.Context) error {
	caller := auth.Caller(c)
	if caller.Workflow != nil {
		return account.ErrWorkflowOnlyRoutes
	}
	org := caller.Org
	return ok(c, map[string]string{"id": org.ID, "name": org.Name, "time_zone": org.Zone.String()})
}

// Health answers while the process serves, whatever the state of its database.
func Health(c echo.Context) error {
	return ok(c, map[string]bool{"healthy": true})
}

// readyTimeout is short enough to answer before a readiness probe times out.
const readyTimeout = 2 * time.Second

// Ready answers with success while ping finds the database fit for use.
func Ready(ping func(context.Context) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, cancel := context.WithTimeout(c.Request().Context(), readyTimeout)
		defer cancel()
		if err := ping(ctx); err != nil {
			return &domain.Error{Code: domain.CodeUnavailable, Message: "The database does not answer, takes no writes, or has secrets that this server cannot read.", Cause: err}
		}
		return ok(c, map[string]bool{"ready": true})
	}
}
