package web

import (
	"errors"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/handlers/auth"
	"autopilot/views/ui"
)

var errUnreadableForm = domain.Errorf(domain.CodeInvalid,
	"The form could not be read, so nothing was changed. It must be URL-encoded UTF-8 text with no NUL: write %% as %%25 and ; as %%3B.")

const formKey = "web.form"

type parsedForm struct {
	values url.Values
	err    error
}

// postedForm returns what a form sent. It can be called again, although the body can be read only once.
func postedForm(c echo.Context) (ui.Form, error) {
	parsed, found := c.Get(formKey).(parsedForm)
	if !found {
		parsed.values, parsed.err = parseForm(c.Request())
		c.Set(formKey, parsed)
	}
	return ui.Form{Values: maps.Clone(parsed.values)}, parsed.err
}

// parseForm refuses a body that it can read only in part, since a field that went missing would be saved as empty.
func parseForm(request *http.Request) (url.Values, error) {
	mediaType, _, _ := mime.ParseMediaType(request.Header.Get(echo.HeaderContentType))
	var err error
	switch {
	case mediaType == echo.MIMEMultipartForm:
		// A body is at most 8 MiB, so this never spills to disk.
		err = request.ParseMultipartForm(32 << 20)
	case mediaType == echo.MIMEApplicationForm || request.ContentLength == 0:
		err = request.ParseForm()
	default:
		return nil, errUnreadableForm
	}

	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isTooLarge, domain.CodeOf(err) == domain.CodeUnavailable, errors.Is(err, os.ErrDeadlineExceeded):
		return nil, err
	case err != nil:
		return nil, errUnreadableForm
	}

	for name, values := range request.PostForm {
		if !domain.IsValidText(name + strings.Join(values, " ")) {
			return nil, errUnreadableForm
		}
	}
	return request.PostForm, nil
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
