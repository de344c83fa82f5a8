package api

import (
	"encoding/csv"

	"github.com/labstack/echo/v4"

	"autopilot/domain/billing/focus"
	"autopilot/handlers/auth"
)

// unpricedHeader counts the runs and jobs that the export leaves out.
const unpricedHeader = "X-Unpriced-Count"

// Focus serves the export with FOCUS columns.
type Focus struct {
	Service *focus.Service
}

// Register adds the route.
func (h Focus) Register(tenant *echo.Group) {
	tenant.GET("/focus.csv", h.export)
}

func (h Focus) export(c echo.Context) error {
	caller := auth.Caller(c)
	query, err := h.Service.Resolve(caller, periodQuery(c), c.QueryParam("group_by"))
	if err != nil {
		return err
	}
	subject := []string{"focus"}
	if query.TagKey != "" {
		subject = append(subject, "by "+query.TagKey)
	}

	sheet := &csvResponse{c: c, name: csvName(query.Period, subject...), header: focusColumns}
	return sheet.spool(func(rows *csv.Writer) error {
		unpriced, err := h.Service.Export(c.Request().Context(), caller, query, func(row focus.Row) error {
			return rows.Write(focusCells(caller, row))
		})
		if err != nil {
			return err
		}
		c.Response().Header().Set(unpricedHeader, countCell(unpriced))
		return nil
	})
}
