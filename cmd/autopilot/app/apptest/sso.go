package apptest

import (
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
	"autopilot/handlers/sso"
	"autopilot/handlers/sso/ssotest"
)

// SSO is a stand-in identity provider that a Server trusts.
type SSO struct {
	*ssotest.Provider
	server *Server
}

// EnableSSO turns single sign-on on, with sign-ins that last 12 hours. Call it before any request.
func (s *Server) EnableSSO(passwordsOff bool, mappings ...string) SSO {
	s.t.Helper()
	provider := ssotest.Start(s.t, s.clock)
	config := sso.Config{Issuer: provider.URL, ClientID: ssotest.ClientID, ClientSecret: ssotest.ClientSecret, GroupsClaim: "groups"}
	options := account.SSOOptions{Provider: sso.NewProvider(config, s.Workers, s.clock), PasswordsOff: passwordsOff, SignInLifetime: 12 * time.Hour}
	for _, text := range mappings {
		mapping, err := account.ParseMapping(text)
		require.NoError(s.t, err)
		options.Mappings = append(options.Mappings, mapping)
	}
	require.NoError(s.t, s.Accounts.SSO.Enable(s.t.Context(), options))
	return SSO{Provider: provider, server: s}
}

// Depart follows a link that begins a single sign-on, and returns the path that the provider sends the browser back to.
func (p SSO) Depart(browser *Client, link string, answer ssotest.Answer) string {
	browser.t.Helper()
	response := browser.Get(link)
	require.Equal(browser.t, http.StatusSeeOther, response.Status, response.Body)
	return p.Approve(response.Header.Get("Location"), answer).RequestURI()
}

// SignIn goes through a single sign-on in a new browser, and returns that and the answer to the callback.
func (p SSO) SignIn(answer ssotest.Answer) (*Client, Response) {
	p.server.t.Helper()
	browser := p.server.Anonymous()
	return browser, browser.Get(p.Depart(browser, "/login/sso", answer))
}
