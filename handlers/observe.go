package handlers

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	// The wrapper gives up on routing at 300 ms, and the action at 3 s.
	durationBuckets = []float64{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30}
	knownMethods    = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete}
)

// outcome is all that logs and metrics learn of a request: nothing that a caller wrote, so no secret and no unbounded label.
type outcome struct {
	method, route string
	status        int
	took          time.Duration
}

// observers returns the middleware for metrics and for the debug log, each only if it is wanted.
func observers(metrics prometheus.Registerer) (middleware []echo.MiddlewareFunc) {
	if metrics != nil {
		durations := promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name: "autopilot_http_request_duration_seconds", Help: "How long requests took to answer.", Buckets: durationBuckets,
		}, []string{"method", "route", "status"})
		middleware = append(middleware, observe(func(o outcome) {
			durations.WithLabelValues(o.method, o.route, strconv.Itoa(o.status)).Observe(o.took.Seconds())
		}))
	}
	if slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		middleware = append(middleware, observe(func(o outcome) {
			slog.Debug("request", "method", o.method, "route", o.route, "status", o.status, "seconds", o.took.Seconds())
		}))
	}
	return middleware
}

func observe(record func(outcome)) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			// The status stays as it is here if a download is broken off, which the error handler does by panicking.
			o := outcome{method: c.Request().Method, route: c.Path(), status: http.StatusInternalServerError}
			began := time.Now()
			if !slices.Contains(knownMethods, o.method) {
				o.method = "other"
			}
			defer func() {
				o.took = time.Since(began)
				record(o)
			}()
			if err := next(c); err != nil {
				c.Error(err)
			}
			o.status = c.Response().Status
			return nil
		}
	}
}
