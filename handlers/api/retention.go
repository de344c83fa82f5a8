package api

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/retention"
	"autopilot/domain/spend"
	"autopilot/handlers/auth"
)

// Retention serves how long single sandboxes, jobs and decisions are kept.
type Retention struct {
	Service *retention.Service
}

// Register adds the routes.
func (h Retention) Register(tenant *echo.Group) {
	tenant.GET("/retention", h.status)
	tenant.PUT("/retention", h.set, auth.Admin)
	tenant.GET("/retention/preview", h.preview)
}

type purgeJSON struct {
	Product      spend.Product   `json:"product"`
	PurgedBefore *time.Time      `json:"purged_before"`
	Running      bool            `json:"running"`
	Deleted      int64           `json:"deleted"`
	Unfinished   int64           `json:"unfinished_runs"`
	Hold         *retention.Hold `json:"held_by"`
}

func sendRetention(c echo.Context, status retention.Status) error {
	products := domain.Map(status.Products, func(p retention.ProductStatus) purgeJSON {
		return purgeJSON{
			Product: p.Product, PurgedBefore: horizonJSON(c, p.Horizon), Running: p.Running, Deleted: p.Deleted, Unfinished: p.Unfinished, Hold: p.Hold,
		}
	})
	return ok(c, map[string]any{"days": domain.OrNil(status.Days), "products": products})
}

func horizonJSON(c echo.Context, horizon domain.Horizon) *time.Time {
	if horizon.IsZero() {
		return nil
	}
	return new(horizon.In(auth.Caller(c).Org.Zone))
}

// withPurged adds purged_before to an answer, if it has a horizon to tell of.
func withPurged(answer map[string]any, horizon domain.Horizon) map[string]any {
	if !horizon.IsZero() {
		answer["purged_before"] = horizon.Time
	}
	return answer
}

func (h Retention) status(c echo.Context) error {
	status, err := h.Service.Status(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return sendRetention(c, status)
}

func (h Retention) set(c echo.Context) error {
	var input struct {
		Days json.RawMessage `json:"days"` // so that leaving it out is not taken for null
	}
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	var days *int
	if err := json.Unmarshal(input.Days, &days); err != nil {
		return domain.Invalid("days", "must be a whole number, or null to keep everything")
	}

	status, err := h.Service.Set(c.Request().Context(), auth.Caller(c), days)
	if err != nil {
		return err
	}
	return sendRetention(c, status)
}

type purgePreviewJSON struct {
	Product    spend.Product   `json:"product"`
	Before     *time.Time      `json:"would_purge_before"`
	Count      int64           `json:"would_delete"`
	Unfinished int64           `json:"unfinished_runs"`
	Hold       *retention.Hold `json:"held_by"`
}

func (h Retention) preview(c echo.Context) error {
	days, _ := strconv.Atoi(strings.TrimSpace(c.QueryParam("days"))) // anything but a number is out of range
	previews, err := h.Service.Preview(c.Request().Context(), auth.Caller(c), days)
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"days": days, "products": domain.Map(previews, func(p retention.Preview) purgePreviewJSON {
		return purgePreviewJSON{Product: p.Product, Before: horizonJSON(c, p.Horizon), Count: p.Count, Unfinished: p.Unfinished, Hold: p.Hold}
	})})
}
