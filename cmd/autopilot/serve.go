package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"autopilot/cmd/autopilot/app"
	"autopilot/domain/background"
	"autopilot/handlers"
	"autopilot/handlers/github"
)

const (
	drainTimeout   = 25 * time.Second // under the 30 s after which Kubernetes kills the process
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// responseMargin leaves time to send a 503 after a request has timed out.
	responseMargin = 15 * time.Second
)

type addressFlag struct {
	Addr string `help:"The address to listen on." default:"127.0.0.1:8080"`
}

type serveCommand struct {
	databaseFlag
	addressFlag
	secretKeyFlags
	PublicURL    publicURL `help:"Where users reach this server, with any path, for links, snippets, secure cookies and routing with no key." placeholder:"URL"`
	TrustedProxy []network `help:"A proxy whose X-Forwarded-For, -Proto and -Host headers are trusted. Repeatable." placeholder:"CIDR"`

	MetricsAddr    string        `help:"Serve Prometheus metrics at this address, such as 127.0.0.1:9090. Off by default." placeholder:"ADDR"`
	RequestTimeout time.Duration `help:"How long a request may take before it gets 503. A download or a bill's upload may take longer." default:"${request_timeout}"`

	GitHubAPIURL     githubAPIURL `name:"github-api-url" help:"The API of the GitHub that organizations connect to. For Enterprise Server, https://HOST/api/v3." default:"https://api.github.com" placeholder:"URL"`
	GitHubOIDCIssuer githubIssuer `name:"github-oidc-issuer" help:"The issuer of the tokens with which workflows route without a key. By default, that of the GitHub at --github-api-url." placeholder:"URL"`

	AllowPrivateDestinations bool `help:"Let alerts go to loopback, private and link-local addresses, and follow redirects. Any admin can then make the server post to your network."`
	ssoFlags                 `group:"Single sign-on"`
	logFlags
}

func (cmd serveCommand) Validate() error {
	if cmd.RequestTimeout <= 0 {
		return errors.New("--request-timeout must be more than 0, such as 20s")
	}
	return nil
}

func (cmd serveCommand) Run(ctx context.Context) error {
	slog.SetDefault(cmd.logger())
	tuneRuntime()
	singleSignOn, err := cmd.parseSSO()
	if err != nil {
		return err
	}
	if err := cmd.checkAddresses(ctx); err != nil {
		return err
	}

	config := handlers.Config{PublicURL: string(cmd.PublicURL), RequestTimeout: cmd.RequestTimeout, AllowPrivateDestinations: cmd.AllowPrivateDestinations}
	config.GitHubAPIURL = cmp.Or(string(cmd.GitHubAPIURL), github.DefaultAPIURL)
	config.GitHubOIDCIssuer = cmp.Or(string(cmd.GitHubOIDCIssuer), github.DefaultIssuer(config.GitHubAPIURL))
	for _, proxy := range cmd.TrustedProxy {
		config.TrustedProxies = append(config.TrustedProxies, proxy.IPNet)
	}
	return cmd.withSecrets(ctx, cmd.databaseFlag, func(a *app.App) error {
		if err := singleSignOn.enable(ctx, a); err != nil {
			return err
		}
		if cmd.MetricsAddr != "" {
			registry, err := serveMetrics(ctx, cmd.MetricsAddr, a)
			if err != nil {
				return err
			}
			config.Metrics = registry
		}
		return cmd.serve(ctx, a, config, func(address string) error {
			token, err := a.Accounts.Setup.NewLink(ctx)
			if token != "" && err == nil {
				link := cmp.Or(config.PublicURL, address) + "/setup/" + token
				fmt.Printf("There is no user yet. Open this link to create the first one:\n\n  %s\n\n", link)
			}
			return err
		})
	})
}

func (cmd serveCommand) checkAddresses(ctx context.Context) error {
	if err := checkAddress(ctx, "--addr", cmd.Addr); err != nil || cmd.MetricsAddr == "" {
		return err
	}
	return checkAddress(ctx, "--metrics-addr", cmd.MetricsAddr)
}

// checkAddress lets a command fail before slow work, such as migrating the database of a server that is still running.
// It frees the address again, so that clients are refused meanwhile instead of being kept waiting.
func checkAddress(ctx context.Context, flag, addr string) error {
	listener, err := listen(ctx, flag, addr)
	if err != nil {
		return err
	}
	return listener.Close()
}

func listen(ctx context.Context, flag, addr string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}

// serve listens, lets onListen print what a first visitor needs, and serves until ctx ends and open requests have finished.
func (f addressFlag) serve(ctx context.Context, a *app.App, config handlers.Config, onListen func(address string) error) error {
	handler, err := a.Handler(ctx, config)
	if err != nil {
		return err
	}
	a.Preload(ctx)
	listener, err := listen(ctx, "--addr", f.Addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	address := localURL(listener.Addr())
	if err := onListen(address); err != nil {
		return err
	}
	a.Start()

	server := newHTTPServer(handler, config.RequestTimeout)
	failed := make(chan error, 1)
	a.Workers.Go("HTTP server", func(ctx context.Context) {
		failed <- serveUntilDone(ctx, server, listener)
	})
	fmt.Println("Listening on", address)

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		slog.Info("stopping once open requests have finished")
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			slog.Warn("cutting off the requests that are still open", "waited", drainTimeout)
		}
		return server.Close()
	}
}

// serveUntilDone serves until ctx ends or the server is closed. It returns a panic as an error.
func serveUntilDone(ctx context.Context, server *http.Server, listener net.Listener) error {
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()

	err := background.Recover(func() error { return server.Serve(listener) })
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func newHTTPServer(handler http.Handler, requestTimeout time.Duration) *http.Server {
	requestTimeout = cmp.Or(requestTimeout, handlers.DefaultRequestTimeout)
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: min(headerTimeout, requestTimeout),
		ReadTimeout:       requestTimeout,
		WriteTimeout:      requestTimeout + responseMargin,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
}

// localURL returns a URL that reaches a listener from this machine.
func localURL(addr net.Addr) string {
	if tcp, ok := addr.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", tcp.Port)
	}
	return "http://" + addr.String()
}
