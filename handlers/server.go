// Package handlers puts the pages and the JSON API on one HTTP handler.
package handlers

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/prometheus/client_golang/prometheus"

	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/handlers/web"
)

// Config is what the operator decides about serving.
type Config struct {
	PublicURL      string       // where users reach the server, perhaps with a path; if empty, each request's own address
	TrustedProxies []*net.IPNet // whose X-Forwarded-* headers are trusted
	CookieSecret   string
	Sample         bool // the data is generated, and pages say so

	Ping           func(context.Context) error // asks the database, for /readyz
	RequestTimeout time.Duration               // DefaultRequestTimeout if zero
	Metrics        prometheus.Registerer       // nil for none
	// AllowPrivateDestinations lets alerts be sent to addresses that are not public.
	AllowPrivateDestinations bool
	// GitHubAPIURL is the API that organizations connect to. If it is empty, none can.
	GitHubAPIURL string
	// GitHubOIDCIssuer issues the tokens of that GitHub's workflows. If it is empty, every workflow needs a key.
	GitHubOIDCIssuer string
}

// New returns the whole site.
func New(config Config, services Services) (*echo.Echo, error) {
	public, err := url.Parse(strings.TrimRight(config.PublicURL, "/"))
	if err != nil {
		return nil, err
	}
	crossOrigin, err := rejectCrossOriginWrites(public)
	if err != nil {
		return nil, err
	}
	timeout := cmp.Or(config.RequestTimeout, DefaultRequestTimeout)
	site := web.Site{
		Cookies:     auth.NewCookies(config.CookieSecret, public),
		PublicURL:   api.PublicURL(config.PublicURL),
		Requests:    services.Requests,
		FormTimeout: timeout,
		Sample:      config.Sample,
		Now:         services.Now,
	}

	e := echo.New()
	e.HTTPErrorHandler = errorHandler(site)
	e.IPExtractor = clientAddress(config.TrustedProxies)
	e.Pre(middleware.RemoveTrailingSlash())
	e.Use(observers(config.Metrics)...)
	e.Use(
		middleware.RecoverWithConfig(middleware.RecoverConfig{LogErrorFunc: withStack, DisableErrorHandler: true}),
		inOrder(applyForwardedOrigin(config.TrustedProxies), securityHeaders, crossOrigin, limitBody, inflateBody, rejectInvalidURL),
		limitConcurrency(timeout),
	)
	e.GET(readyPath, api.Ready(config.Ping))
	e.HEAD(readyPath, api.Ready(config.Ping))
	register(e, site, services)
	return e, serveUnder(e, public.Path)
}
