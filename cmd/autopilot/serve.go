package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"autopilot/cmd/autopilot/app"
	"autopilot/handlers"
)

const drainTimeout = 25 * time.Second // under the 30 s after which Kubernetes kills

type addressFlag struct {
	Addr string `help:"The address to listen on." default:"127.0.0.1:8080"`
}

type serveCommand struct {
	databaseFlag
	addressFlag
	PublicURL    origin    `help:"Where users reach this server, for links, snippets and secure cookies." placeholder:"URL"`
	TrustedProxy []network `help:"A proxy whose X-Forwarded-For and X-Forwarded-Proto are believed. Repeatable." placeholder:"CIDR"`
}

func (cmd serveCommand) Run(ctx context.Context) error {
	config := handlers.Config{PublicURL: string(cmd.PublicURL)}
	for _, proxy := range cmd.TrustedProxy {
		config.TrustedProxies = append(config.TrustedProxies, proxy.IPNet)
	}
	return cmd.withApp(ctx, func(a *app.App) error {
		return cmd.serve(ctx, a, config, func(address string) error {
			token, err := a.Accounts.Setup.NewLink(ctx)
			if token != "" && err == nil {
				fmt.Printf("There is no user yet. Open this link to create the first one:\n\n  %s/setup/%s\n\n", cmp.Or(config.PublicURL, address), token)
			}
			return err
		})
	})
}

// serve listens, lets greet print what a first visitor needs, and serves until ctx ends and open requests have finished.
func (f addressFlag) serve(ctx context.Context, a *app.App, config handlers.Config, greet func(address string) error) error {
	handler, err := a.Handler(ctx, config)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	defer listener.Close()
	address := browsable(listener.Addr())
	if err := greet(address); err != nil {
		return err
	}
	defer a.Start(ctx)()

	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	fmt.Println("Listening on", address)

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		return server.Shutdown(ctx)
	}
}

// browsable returns a URL that reaches a listener from this machine.
func browsable(addr net.Addr) string {
	if tcp, ok := addr.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", tcp.Port)
	}
	return "http://" + addr.String()
}
