// Package web serves the pages and takes their forms. Each handler reads a request, calls the domain and answers.
package web

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/idempotency"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views"
	"autopilot/views/ui"
)

const homePath = "/autopilot/overview"

// Site is what every page needs in order to answer.
type Site struct {
	Cookies   *auth.Cookies
	PublicURL api.PublicURL
	Requests  *idempotency.Service
	// FormTimeout limits what one form does.
	FormTimeout time.Duration
	Sample      bool
	Now         domain.Clock
}

// page answers with a signed-in page: whole, or as a fragment for htmx. If one of its forms failed, the status says so.
func (s Site) page(c echo.Context, title string, body templ.Component, forms ...ui.Form) error {
	request := c.Request()
	session, _ := auth.Session(c)
	message, err := s.Cookies.PopFlash(c)
	if err != nil {
		return err
	}
	frame := views.Frame{Session: session, Path: request.URL.Path, Flash: message, Sample: s.Sample}
	page := views.Page{Title: title, Body: body}
	c.Response().Header().Add(echo.HeaderVary, "HX-Request")
	if !wantsFragment(request) {
		return render(c, statusOf(forms), views.FullPage(frame, page))
	}

	// Neither a form's action nor the page already showing should become a new history entry.
	current, err := url.Parse(request.Header.Get("HX-Current-URL"))
	isSamePage := err == nil && ui.Href(request.Context(), current.RequestURI()) == ui.Href(request.Context(), request.URL.RequestURI())
	if request.Method != http.MethodGet || isSamePage {
		c.Response().Header().Set("HX-Push-Url", "false")
	}
	return render(c, statusOf(forms), views.Fragment(frame, page))
}

// redirectWithFlash redirects to path, where the next page shows message once.
func (s Site) redirectWithFlash(c echo.Context, path, message string) error {
	if err := s.Cookies.SetFlash(c, domain.Truncate(message, 500)); err != nil {
		return err
	}
	return redirect(c, path)
}

// Fail shows an error: as a page, or to htmx as a line that leaves the current page in place.
func (s Site) Fail(c echo.Context, status int, message string) error {
	switch {
	case status == http.StatusUnauthorized:
		return s.redirectToLogin(c)
	case fromHTMX(c.Request()):
		c.Response().Header().Set("X-Failure-Text", "true") // tells our message from a proxy's error page
		return c.String(status, message)
	default:
		return renderPublic(c, status, views.FailureTitle(status), views.Failure(message))
	}
}

func (s Site) redirectToLogin(c echo.Context) error {
	request := c.Request()
	login := loginLink(request)
	if !fromHTMX(request) {
		return c.Redirect(http.StatusSeeOther, login.String())
	}
	message := "You were signed out. Sign in to carry on."
	if request.Method == http.MethodPost {
		message = "You were signed out, so your change was not saved. Sign in, and make it again."
	}
	if err := s.Cookies.SetFlash(c, message); err != nil {
		return err
	}
	c.Response().Header().Set("HX-Redirect", login.String())
	return c.NoContent(http.StatusUnauthorized)
}

func renderPublic(c echo.Context, status int, title string, body templ.Component) error {
	return render(c, status, views.PublicPage(views.Page{Title: title, Body: body}))
}

// render buffers, so that a failure halfway becomes an error page and not half a page.
func render(c echo.Context, status int, component templ.Component) error {
	if status == http.StatusUnprocessableEntity {
		component = ui.WithFieldLabels(component)
	}
	var html bytes.Buffer
	if err := component.Render(c.Request().Context(), &html); err != nil {
		return err
	}
	return c.HTMLBlob(status, html.Bytes())
}

func statusOf(forms []ui.Form) int {
	if slices.ContainsFunc(forms, ui.Form.Failed) {
		return http.StatusUnprocessableEntity
	}
	return http.StatusOK
}

// isHistoryRestore reports whether htmx is fetching a whole page again, for Back or Forward.
func isHistoryRestore(request *http.Request) bool {
	return request.Header.Get("HX-History-Restore-Request") != ""
}

func fromHTMX(request *http.Request) bool {
	return request.Header.Get("HX-Request") != "" || isHistoryRestore(request)
}

func wantsFragment(request *http.Request) bool {
	return fromHTMX(request) && !isHistoryRestore(request)
}
