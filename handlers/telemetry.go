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

// requestSummary is what logs and metrics record of a request. It holds no text that the caller wrote,
// so it can neither leak a secret nor create unbounded labels.
type requestSummary struct {
	method   string
	route    string
	status   int
	duration time.Duration
}

// observers returns the middleware for metrics and for the debug log, each only if it is wanted.
func observers(metrics prometheus.Registerer) (middleware []echo.MiddlewareFunc) {
	if metrics != nil {
		durations := promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name:    "autopilot_http_request_duration_seconds",
			Help:    "How long requests took to answer.",
			Buckets: durationBuckets,
		}, []string{"method", "route", "status"})
		middleware = append(middleware, observe(func(o requestSummary) {
			durations.WithLabelValues(o.method, o.route, strconv.Itoa(o.status)).Observe(o.duration.Seconds())
		}))
	}
	if slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		middleware = append(middleware, observe(func(o requestSummary) {
			slog.Debug("request", "method", o.method, "route", o.route, "status", o.status, "seconds", o.duration.Seconds())
		}))
	}
	return middleware
}

func observe(record func(requestSummary)) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			// The error handler aborts a failed download by panicking, and the status then stays 500.
			o := requestSummary{method: c.Request().Method, route: c.Path(), status: http.StatusInternalServerError}
			start := time.Now()
			if !slices.Contains(knownMethods, o.method) {
				o.method = "other"
			}
			defer func() {
				o.duration = time.Since(start)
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
