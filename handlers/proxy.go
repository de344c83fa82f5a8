package handlers

import (
	"net"
	"slices"

	"github.com/labstack/echo/v4"
)

// schemeHeaders are those from which echo takes a request's scheme.
var schemeHeaders = []string{echo.HeaderXForwardedProto, echo.HeaderXForwardedProtocol, echo.HeaderXForwardedSsl, echo.HeaderXUrlScheme}

// clientAddress trusts X-Forwarded-For only from the given proxies. echo's default trusts every private network.
func clientAddress(proxies []*net.IPNet) echo.IPExtractor {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trust = append(trust, echo.TrustIPRange(proxy))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}

func dropUntrustedScheme(proxies []*net.IPNet) echo.MiddlewareFunc {
	peerOf := echo.ExtractIPDirect()
	return precondition(func(c echo.Context) error {
		request := c.Request()
		isPeer := func(proxy *net.IPNet) bool { return proxy.Contains(net.ParseIP(peerOf(request))) }
		if !slices.ContainsFunc(proxies, isPeer) {
			for _, name := range schemeHeaders {
				request.Header.Del(name)
			}
		}
		return nil
	})
}
