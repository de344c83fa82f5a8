package harness

import (
	"net"
	"os/exec"
	"strconv"

	"github.com/stretchr/testify/require"
)

// IdentityProvider is the npm package oidc-provider, on loopback. Its host is localhost, which to a browser is another site
// than the server's 127.0.0.1.
type IdentityProvider struct {
	installation *Installation
	port         string
}

// NewIdentityProvider chooses the provider's address, and sets the installation up to use it. The provider is not yet running.
func (i *Installation) NewIdentityProvider() IdentityProvider {
	i.t.Helper()
	listener, err := new(net.ListenConfig).Listen(i.t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(i.t, err)
	defer listener.Close()

	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	i.Env = append(i.Env,
		"AUTOPILOT_OIDC_ISSUER=http://localhost:"+port+"/",
		"AUTOPILOT_OIDC_CLIENT_ID=autopilot",
		"AUTOPILOT_OIDC_CLIENT_SECRET=a secret: with/odd+signs")
	return IdentityProvider{installation: i, port: port}
}

// Start runs the provider until the test ends, for a server at a public address.
func (p IdentityProvider) Start(publicURL string) *Server {
	p.installation.t.Helper()
	return p.installation.Start(exec.Command("node", Root("e2e", "harness", "identity_provider.mjs"), p.port, publicURL+"/login/sso/callback"))
}
