package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/pprof"

	"autopilot/cmd/autopilot/app"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// serveMetrics publishes a new registry at addr until the App is closed.
func serveMetrics(ctx context.Context, addr string, a *app.App) (prometheus.Registerer, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(a.Tasks.Metrics(), newSpendCollector(a, a.Now))
	for name, pool := range a.DB.Pools() {
		registry.MustRegister(collectors.NewDBStatsCollector(pool, name))
	}
	registry.MustRegister(prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "autopilot_sqlite_writer_wait_seconds_total", Help: "Time that transactions have waited for SQLite's one writer."},
		func() float64 { return a.DB.WriterWait().Seconds() }))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	// The rest of pprof is left out because it serves the command line, which can hold the database's password.
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.Handle("GET /debug/pprof/heap", pprof.Handler("heap"))

	listener, err := listen(ctx, "--metrics-addr", addr)
	if err != nil {
		return nil, err
	}
	server := newHTTPServer(mux, 0)
	a.Workers.Go("metrics server", func(ctx context.Context) {
		if err := serveUntilDone(ctx, server, listener); err != nil {
			slog.Error("metrics are no longer served", "error", err)
		}
	})
	fmt.Printf("Metrics at %s/metrics\n", localURL(listener.Addr()))
	return registry, nil
}
