package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit/auditlog"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/auditpage"
	"autopilot/views/audittext"
)

// Audit serves the Audit log page.
type Audit struct {
	Site
	Service *auditlog.Service
	Wording func(echo.Context) (audittext.Wording, error)
}

// Register adds the route.
func (h Audit) Register(pages *echo.Group) {
	pages.GET(auditpage.Path, h.show, auth.Scope(account.ScopeAuditRead))
}

func (h Audit) show(c echo.Context) error {
	wording, err := h.Wording(c)
	if err != nil {
		return err
	}
	request := api.AuditRequest(c)
	view := auditpage.NewView(request, c.QueryParam("cursor"), wording)
	view.Page, err = h.Service.Search(c.Request().Context(), auth.Caller(c), request, wording, c.QueryParam("cursor"), domain.DefaultLimit)
	if err != nil && !view.Filters.Reject(err) {
		return err
	}
	return h.page(c, "Audit log", view.Body(), view.Filters)
}
