package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/handlers/auth"
)

// recentChanges returns what a page lists under Recent changes.
func recentChanges(c echo.Context, log *auditlog.Service, area audit.Area, subjectPrefix string) ([]auditlog.Entry, error) {
	query := auditlog.EntryQuery{Area: area, SubjectPrefix: subjectPrefix, Limit: changesShown}
	return log.Entries(c.Request().Context(), auth.Caller(c), query)
}
