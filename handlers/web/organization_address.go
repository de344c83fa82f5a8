package web

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/handlers/auth"
	"autopilot/views/ui"
)

// NameOrganization follows the sign-in guard. It makes every link and form of a page name the page's organization, so that
// what another tab switches to has no effect on this one.
//
// An address that names none is for the organization last switched to. A browser is sent on to the address that names it,
// so that reloading, going back and sharing the address all show the same page.
func NameOrganization(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		c.SetRequest(request.WithContext(ui.WithOrganization(request.Context(), auth.Caller(c).Org.ID)))

		// Browsers send the first header only to a secure origin, so plain HTTP needs the second.
		isNavigation := request.Header.Get("Sec-Fetch-Mode") == "navigate" || request.Header.Get("Upgrade-Insecure-Requests") != ""
		// A path that matches no route could be made to look like another site's address.
		isRoute := !strings.HasSuffix(c.Path(), "*") && c.Path() != ""
		if request.Method == http.MethodGet && isNavigation && isRoute && !auth.NamedOrganization(c) {
			return redirect(c, request.URL.RequestURI())
		}
		return next(c)
	}
}

// redirect sends the browser to an address in the page's organization.
func redirect(c echo.Context, address string) error {
	return c.Redirect(http.StatusSeeOther, ui.Href(c.Request().Context(), address))
}
