package handlers

import (
	"log/slog"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"
)

// schemeHeaders are those from which echo takes a request's scheme.
var schemeHeaders = []string{echo.HeaderXForwardedProto, echo.HeaderXForwardedProtocol, echo.HeaderXForwardedSsl, echo.HeaderXUrlScheme}

// hostAndPort is all that a forwarded host may be, since it ends up in links and in commands to copy.
var hostAndPort = regexp.MustCompile(`^([\w.-]+|\[[0-9A-Fa-f:.]+\])(:\d+)?$`)

// clientAddress trusts X-Forwarded-For only from the given proxies. echo's default trusts every private network.
func clientAddress(proxies []*net.IPNet) echo.IPExtractor {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trust = append(trust, echo.TrustIPRange(proxy))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}

// applyForwardedOrigin makes a request's scheme and host those that the browser used, if a trusted proxy reports them.
func applyForwardedOrigin(proxies []*net.IPNet) echo.HandlerFunc {
	peerOf := echo.ExtractIPDirect()
	var warning sync.Once
	return func(c echo.Context) error {
		request := c.Request()
		isPeer := func(proxy *net.IPNet) bool { return proxy.Contains(net.ParseIP(peerOf(request))) }
		if slices.ContainsFunc(proxies, isPeer) {
			// Each proxy of a chain may add a host, and the first is the browser's.
			host, _, _ := strings.Cut(request.Header.Get("X-Forwarded-Host"), ",")
			if host = strings.TrimSpace(host); hostAndPort.MatchString(host) {
				request.Host = host
			}
			return nil
		}

		if request.Header.Get(echo.HeaderXForwardedProto) != "" {
			warning.Do(func() {
				slog.Warn("ignoring X-Forwarded headers; if they come from your proxy, name it with --trusted-proxy", "from", peerOf(request))
			})
		}
		for _, name := range schemeHeaders {
			request.Header.Del(name)
		}
		return nil
	}
}
