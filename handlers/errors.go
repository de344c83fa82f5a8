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
	"autopilot/handlers/api"
	"autopilot/handlers/web"
)

var statusByCode = map[domain.Code]int{
	domain.CodeInvalid:         http.StatusBadRequest,
	domain.CodeUnauthenticated: http.StatusUnauthorized,
	domain.CodeForbidden:       http.StatusForbidden,
	domain.CodeNotFound:        http.StatusNotFound,
	domain.CodeTooLarge:        http.StatusRequestEntityTooLarge,
	domain.CodeRateLimited:     http.StatusTooManyRequests,
	domain.CodeInternal:        http.StatusInternalServerError,
	domain.CodeUnavailable:     http.StatusServiceUnavailable,
}

// answerError is the one place where an error becomes an answer.
func answerError(site web.Site) echo.HTTPErrorHandler {
	// An outage refuses every request, and a line for each could fill the disk that is left.
	outageLines := rate.NewLimiter(1, 20)
	return func(err error, c echo.Context) {
		request := c.Request()
		shown := publicError(err, request)
		status := statusByCode[shown.Code]
		callerLeft := request.Context().Err() != nil
		if !callerLeft && (shown.Code == domain.CodeInternal || shown.Code == domain.CodeUnavailable && outageLines.Allow()) {
			// The route's pattern, not the URL, which can hold a one-time token.
			slog.ErrorContext(request.Context(), "request failed", "method", request.Method, "route", c.Path(), "status", status, "error", err)
		}
		if c.Response().Committed {
			// Ending the response cleanly would pass off half an export as the whole.
			panic(http.ErrAbortHandler)
		}

		header := c.Response().Header()
		header.Del(echo.HeaderContentType)
		header.Del(echo.HeaderContentDisposition)
		if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
			header.Set(echo.HeaderRetryAfter, "2")
		}
		if strings.HasPrefix(request.URL.Path, "/api/") || request.URL.Path == readyPath {
			err = c.JSON(status, api.Failure{Status: "error", Code: shown.Code, Message: shown.Message})
		} else {
			err = site.Fail(c, status, shown.Message)
		}
		if err != nil {
			slog.DebugContext(request.Context(), "could not send an error", "error", err)
		}
	}
}

// publicError returns what the caller is told. Clients drop a request on any 4xx, so a passing fault is never one.
func publicError(err error, request *http.Request) *domain.Error {
	if e, ok := errors.AsType[*domain.Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &domain.Error{Code: domain.CodeTooLarge, Message: fmt.Sprintf("The body is over the limit of %d MiB. Send less at a time.", e.Limit>>20)}
	}
	switch {
	case errors.Is(err, echo.ErrNotFound), errors.Is(err, echo.ErrMethodNotAllowed):
		return &domain.Error{Code: domain.CodeNotFound, Message: fmt.Sprintf("There is no %s %s. Check the method and the address.", request.Method, domain.Truncate(request.URL.Path, 200))}
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, io.ErrUnexpectedEOF):
		return &domain.Error{Code: domain.CodeUnavailable, Message: "The request was cut short. Try again."}
	default:
		return &domain.Error{Code: domain.CodeInternal, Message: "Something went wrong on the server. Try again; its log has the cause."}
	}
}

func withStack(_ echo.Context, err error, stack []byte) error {
	return fmt.Errorf("panic: %s\n%s", err.Error(), stack)
}
