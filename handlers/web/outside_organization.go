package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"autopilot/views"
)

// FailOutsideOrganization answers a link or form of an organization that the signed-in person is not in, or no longer in.
func (s Site) FailOutsideOrganization(c echo.Context) error {
	request := c.Request()
	switch {
	case fromHTMX(request) && request.Method == http.MethodGet:
		// Every other link of the page would fail too, so the whole page is replaced.
		c.Response().Header().Set("HX-Redirect", request.RequestURI)
		return c.NoContent(http.StatusForbidden)
	case fromHTMX(request):
		return s.Fail(c, http.StatusForbidden, "You are no longer in this organization, so nothing was changed. Reload the page to go on.")
	}

	return renderPublic(c, http.StatusForbidden, "You are not in this organization", views.OutsideOrganization(loginLink(request)))
}

// ignoreOrganization goes before the guard of a form that must work on the page of an organization that one has left.
func ignoreOrganization(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Request().URL.RawQuery = ""
		return next(c)
	}
}
