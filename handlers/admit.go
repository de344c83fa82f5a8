package handlers

import (
	"context"
	"errors"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
)

const (
	// DefaultRequestTimeout ends a request within the time that a stopping server waits for it.
	DefaultRequestTimeout = 20 * time.Second
	// downloadPatience is the minute for which a download's reader may stall, which is no fault of the database.
	downloadPatience = time.Minute
)

var errTooSlow = domain.Errorf(domain.CodeUnavailable, "The request took too long: the database is slow or out of reach. Try again shortly.")

// admit turns a request away if its lane is full, and otherwise gives it until timeout to begin its answer.
// Each piece that it then sends earns it more time, so a download lasts for as long as it moves.
func admit(timeout time.Duration) echo.MiddlewareFunc {
	lanes := newLanes()
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			lane := lanes.of(c.Path())
			original := c.Request()
			if lane == lanes.urgent && original.ContentLength >= 0 && original.ContentLength <= freeBodyBytes {
				return next(c) // it takes no room, and its handler limits its own waiting
			}
			if !lane.requests.TryAcquire(1) {
				return errBusy
			}
			defer lane.requests.Release(1)

			ctx, abandon := context.WithCancelCause(original.Context())
			defer abandon(nil)
			deadline := time.AfterFunc(timeout, func() { abandon(errTooSlow) })
			defer deadline.Stop()
			c.Response().After(func() {
				if ctx.Err() == nil {
					deadline.Reset(timeout + downloadPatience)
				}
			})

			request := original.WithContext(ctx)
			body := &countedBody{ReadCloser: original.Body, room: lane.bodyBytes, abandon: abandon}
			defer body.release()
			request.Body = body
			c.SetRequest(request)
			defer c.SetRequest(original) // the error handler takes an ended context for a caller who has left

			err := next(c)
			if cause, ours := errors.AsType[*domain.Error](context.Cause(ctx)); ours && err != nil {
				return cause
			}
			return err
		}
	}
}
