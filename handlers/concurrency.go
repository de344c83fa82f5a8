package handlers

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/billingtab"
)

const (
	// DefaultRequestTimeout ends a request within the time that a stopping server waits for it.
	DefaultRequestTimeout = 20 * time.Second
	// closingTimeout is the least that closing a month gets. It reads every run of the month, and all earlier months again.
	closingTimeout = 2 * time.Minute
	// downloadStallTimeout is extra time for a client that reads a download slowly, which is not the database's fault.
	downloadStallTimeout = time.Minute
)

var errRequestTimeout = domain.Errorf(domain.CodeUnavailable,
	"The request took too long: the database is slow or out of reach. Try again shortly.")

// limitConcurrency rejects a request if its bulkhead is full, and otherwise gives it until timeout to begin its response.
// Each write extends the deadline, so a download lasts for as long as it makes progress.
func limitConcurrency(timeout time.Duration) echo.MiddlewareFunc {
	all := newBulkheads()
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			limits := all.forRequest(c)
			length := c.Request().ContentLength
			if limits == all.critical && length >= 0 && length <= uncountedBodyBytes {
				// A small critical request is never rejected. Its handler limits its own waiting.
				return next(c)
			}
			return serveWithin(c, limits, timeout, next)
		}
	}
}

func serveWithin(c echo.Context, limits *bulkhead, timeout time.Duration, next echo.HandlerFunc) error {
	original := c.Request()
	ctx, cancel := context.WithCancelCause(original.Context())
	defer cancel(nil)
	connection := http.NewResponseController(c.Response().Writer)
	slot := limits.acquire(func() {
		cancel(errBusy)
		hangUp(connection)
	})
	if slot == nil {
		return errBusy
	}
	defer slot.release()

	// A response waits on its client too: for it to read, and before that for the rest of a body that no handler wanted.
	c.Response().Before(func() {
		if !auth.HasCaller(c) {
			slot.allowEviction()
		}
	})

	timeout = extendForClosing(c, timeout)
	deadline := time.AfterFunc(timeout, func() { cancel(errRequestTimeout) })
	defer deadline.Stop()
	c.Response().After(func() {
		if ctx.Err() == nil {
			deadline.Reset(timeout + downloadStallTimeout)
		}
	})

	request := original.WithContext(ctx)
	if isUpload(c) {
		request.Body = &uploadBody{ReadCloser: original.Body, connection: connection, deadline: deadline, timeout: timeout}
	} else {
		request.Body = &countedBody{ReadCloser: original.Body, request: c, slot: slot, cancel: cancel}
	}
	c.SetRequest(request)
	// The error handler reads a canceled context as a client that has gone, so it must get the original.
	defer c.SetRequest(original)

	err := next(c)
	if evicted := slot.release(); evicted {
		return errBusy // even after a whole response, so that the connection is not used again
	}
	cause, canceledHere := errors.AsType[*domain.Error](context.Cause(ctx))
	if canceledHere && err != nil {
		return cause
	}
	return err
}

// hangUp makes a connection's reads and writes fail, including those that are waiting.
func hangUp(connection *http.ResponseController) {
	// These fail only for a connection that has no deadlines, or that is closed already.
	past := time.Unix(1, 0)
	_ = connection.SetWriteDeadline(past)
	_ = connection.SetReadDeadline(past)
}

// extendForClosing returns the request's timeout, and moves the connection's write deadline if that is longer than usual.
func extendForClosing(c echo.Context, timeout time.Duration) time.Duration {
	if !isClosing(c) || timeout >= closingTimeout {
		return timeout
	}
	// An error means that the connection has no deadline to extend.
	_ = http.NewResponseController(c.Response()).SetWriteDeadline(time.Now().Add(closingTimeout + downloadStallTimeout))
	return closingTimeout
}

func isClosing(c echo.Context) bool {
	return c.Request().Method == http.MethodPost && (c.Path() == api.TenantPath+"/statements" || c.Path() == billingtab.StatementsPath)
}
