package harness

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

// TLSProxy is a reverse proxy that terminates TLS, with a certificate that a browser must be told to accept.
type TLSProxy struct {
	URL string
	// RewriteHost sends the server its own address as Host, as Apache does, and not the browser's.
	RewriteHost bool

	server *httptest.Server
	t      testing.TB
}

// NewTLSProxy reserves the proxy's address, so that a server can be started with it.
func NewTLSProxy(t testing.TB) *TLSProxy {
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	t.Cleanup(server.Close)
	return &TLSProxy{URL: "https://" + server.Listener.Addr().String(), server: server, t: t}
}

// Forward starts the proxy, and returns the server as it is reached through it.
func (p *TLSProxy) Forward(backend *Server) *Server {
	p.t.Helper()
	target, err := url.Parse(backend.URL)
	require.NoError(p.t, err)
	p.server.Config.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.SetXForwarded()
		if !p.RewriteHost {
			r.Out.Host = r.In.Host
			r.Out.Header.Del("X-Forwarded-Host")
		}
	}}
	p.server.StartTLS()

	proxied := *backend
	proxied.URL = p.URL
	return &proxied
}
