package harness

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// PathProxy is a reverse proxy that gives a server one path of its host. A request for any other fails the test.
type PathProxy struct {
	URL string // with the path
	// RemovePath takes the path off each request, as nginx does when proxy_pass ends in a slash.
	RemovePath bool

	path   string
	server *httptest.Server
	t      testing.TB
}

// NewPathProxy reserves the proxy's address, so that a server can be started with it.
func NewPathProxy(t testing.TB, path string) *PathProxy {
	server := httptest.NewUnstartedServer(nil)
	t.Cleanup(server.Close)
	return &PathProxy{URL: "http://" + server.Listener.Addr().String() + path, path: path, server: server, t: t}
}

// Forward starts the proxy, and returns the server as it is reached through it.
func (p *PathProxy) Forward(backend *Server) *Server {
	p.t.Helper()
	p.ForwardTo(backend.URL)
	proxied := *backend
	proxied.URL = p.URL
	return &proxied
}

// ForwardTo starts the proxy in front of an address.
func (p *PathProxy) ForwardTo(address string) {
	p.t.Helper()
	target, err := url.Parse(address)
	require.NoError(p.t, err)
	var forward http.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	if p.RemovePath {
		forward = http.StripPrefix(p.path, forward)
	}
	p.server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path+"/", p.path+"/") {
			p.t.Errorf("%s %s is outside %s", r.Method, r.URL, p.path)
			http.NotFound(w, r)
			return
		}
		forward.ServeHTTP(w, r)
	})
	p.server.Start()
}
