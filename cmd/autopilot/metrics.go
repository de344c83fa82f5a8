package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"autopilot/db"
)

// serveMetrics publishes a new registry at addr until stop is called.
func serveMetrics(ctx context.Context, addr string, database *db.DB) (_ prometheus.Registerer, stop func() error, err error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for name, pool := range database.Pools() {
		registry.MustRegister(collectors.NewDBStatsCollector(pool, name))
	}

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	// Not all of pprof: it also serves the command line, which can hold the database's password.
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.Handle("GET /debug/pprof/heap", pprof.Handler("heap"))

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; choose another address with --metrics-addr", err)
	}
	server := newHTTPServer(mux, 0)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("metrics are no longer served", "error", err)
		}
	}()
	fmt.Printf("Metrics at %s/metrics\n", browsable(listener.Addr()))
	return registry, server.Close, nil
}
