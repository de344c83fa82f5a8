package web

import (
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/handlers/auth"
	"autopilot/views/ui"
)

var errUnreadableForm = domain.Errorf(domain.CodeInvalid, "The form must be URL-encoded UTF-8 text with no NUL.")

// postedForm returns what a form sent.
func postedForm(c echo.Context) (ui.Form, error) {
	request := c.Request()
	// A body is at most 8 MiB, so a multipart form never spills to disk.
	err := errors.Join(request.ParseForm(), request.ParseMultipartForm(32<<20))
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return ui.Form{}, tooLarge
	}
	for _, values := range request.PostForm {
		if slices.ContainsFunc(values, func(value string) bool { return !domain.IsValidText(value) }) {
			return ui.Form{}, errUnreadableForm
		}
	}
	return ui.Form{Values: request.PostForm}, nil
}

// withForm adapts a handler that takes the posted form.
func withForm(handle func(echo.Context, ui.Form) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		form, err := postedForm(c)
		if err != nil {
			return err
		}
		return handle(c, form)
	}
}

// currentLink returns the address of the page being served.
func currentLink(c echo.Context) ui.Link {
	return ui.Link{Path: c.Request().URL.Path, Query: c.QueryParams()}
}

// dateRange reads the page's period, in the organization's zone.
func (s Site) dateRange(c echo.Context) ui.Range {
	return ui.ReadRange(c.QueryParams(), s.Now().In(auth.Caller(c).Org.Zone))
}
