package handlers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"

	"github.com/labstack/echo/v4"
	"golang.org/x/time/rate"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/handlers/api"
	"autopilot/handlers/web"
)

var statusByCode = map[domain.Code]int{
	domain.CodeInvalid:         http.StatusBadRequest,
	domain.CodeUnauthenticated: http.StatusUnauthorized,
	domain.CodeForbidden:       http.StatusForbidden,
	domain.CodeNotFound:        http.StatusNotFound,
	domain.CodeConflict:        http.StatusConflict,
	domain.CodeTooLarge:        http.StatusRequestEntityTooLarge,
	domain.CodeRateLimited:     http.StatusTooManyRequests,
	domain.CodeInternal:        http.StatusInternalServerError,
	domain.CodeUnavailable:     http.StatusServiceUnavailable,
}

// errorHandler is the one place where an error becomes a response.
func errorHandler(site web.Site) echo.HTTPErrorHandler {
	// During an outage every request fails, and logging each one could fill the disk.
	outageLogLimit := rate.NewLimiter(1, 20)
	return func(err error, c echo.Context) {
		request := c.Request()
		public := publicError(err, request)
		status := statusByCode[public.Code]
		clientGone := request.Context().Err() != nil
		if !clientGone && (public.Code == domain.CodeInternal || public.Code == domain.CodeUnavailable && outageLogLimit.Allow()) {
			// Log the route's pattern, because the URL can hold a one-time token.
			slog.ErrorContext(request.Context(), "request failed",
				"method", request.Method, "route", c.Path(), "status", status, "error", err)
		}
		if c.Response().Committed {
			// Ending the response cleanly would make a truncated export look complete.
			panic(http.ErrAbortHandler)
		}

		header := c.Response().Header()
		header.Del(echo.HeaderContentType)
		header.Del(echo.HeaderContentDisposition)
		if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
			header.Set(echo.HeaderRetryAfter, "2")
		}
		switch {
		case wantsJSON(request):
			err = c.JSON(status, api.Failure{Status: "error", Code: public.Code, Message: public.Message})
		case errors.Is(err, account.ErrOtherTenant):
			err = site.FailOutsideOrganization(c)
		default:
			err = site.Fail(c, status, public.Message)
		}
		if err != nil {
			slog.DebugContext(request.Context(), "could not send an error", "error", err)
		}
	}
}

// wantsJSON is true of the API, except for an export that a person opened by a link. Only browsers send that header.
func wantsJSON(request *http.Request) bool {
	path := request.URL.Path
	isDownloadLink := strings.HasSuffix(path, ".csv") && request.Header.Get("Upgrade-Insecure-Requests") != ""
	return path == readyPath || strings.HasPrefix(path, "/api/") && !isDownloadLink
}

// publicError returns what the caller is told. Clients drop a request on any 4xx, so a transient failure must never be a 4xx.
func publicError(err error, request *http.Request) *domain.Error {
	if e, ok := errors.AsType[*domain.Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		message := fmt.Sprintf("The body is over the limit of %d MiB. Send less at a time.", e.Limit>>20)
		return &domain.Error{Code: domain.CodeTooLarge, Message: message}
	}
	switch {
	case errors.Is(err, echo.ErrNotFound), errors.Is(err, echo.ErrMethodNotAllowed):
		return &domain.Error{Code: domain.CodeNotFound, Message: noRouteMessage(request)}
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded),
		errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, io.ErrUnexpectedEOF):
		return &domain.Error{Code: domain.CodeUnavailable, Message: "The request was cut short. Try again."}
	default:
		return &domain.Error{Code: domain.CodeInternal, Message: "Something went wrong on the server. Try again; its log has the cause."}
	}
}

func noRouteMessage(request *http.Request) string {
	path := domain.Truncate(request.URL.Path, 200)
	if wantsJSON(request) {
		return fmt.Sprintf("There is no %s %s. Check the method and the address.", request.Method, path)
	}
	return fmt.Sprintf("There is no page at %s. The link may be mistyped or out of date.", path)
}

func withStack(_ echo.Context, err error, stack []byte) error {
	return fmt.Errorf("panic: %s\n%s", err.Error(), stack)
}
