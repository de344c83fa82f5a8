package e2e

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/e2e/harness"
)

var loopbackOrigin = regexp.MustCompile(`\w+://(127\.0\.0\.1|localhost)(:\d+)?`)

func TestBehindATLSProxy(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ publicURL, trusted, rewriteHost bool }{
		"both flags":                           {publicURL: true, trusted: true},
		"only --public-url, Host rewritten":    {publicURL: true, rewriteHost: true},
		"only --trusted-proxy":                 {trusted: true},
		"only --trusted-proxy, Host rewritten": {trusted: true, rewriteHost: true},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := harness.NewTLSProxy(t)
			proxy.RewriteHost = test.rewriteHost
			var flags []string
			if test.publicURL {
				flags = append(flags, "--public-url", proxy.URL)
			}
			if test.trusted {
				flags = append(flags, "--trusted-proxy", "127.0.0.1")
			}
			server := proxy.Forward(harness.Install(t).Serve(flags...))

			useThroughProxy(t, server)
			assert.Equal(t, test.publicURL, strings.Contains(server.Output(), proxy.URL+"/setup/"))
			assert.Equal(t, !test.trusted, strings.Contains(server.Output(), "name it with --trusted-proxy"))
		})
	}
}

func useThroughProxy(t *testing.T, server *harness.Server) {
	tab := server.Open(playwright.BrowserNewContextOptions{IgnoreHttpsErrors: new(true)})
	requested := recordOrigins(tab)

	tab.Go(server.Printed(`(/setup/\S+)`))
	tab.Fill("Organization", apptest.Org)
	tab.Fill("Email", "owner@example.com")
	tab.Fill("Password", apptest.Password)
	tab.Click("Create organization")
	tab.Click("Organization")
	tab.Fill("Name", "Acme Labs")
	tab.Click("Save")
	tab.Sees("Organization saved.")

	for path, want := range map[string][]string{
		"/autopilot/sandboxes/setup": {"/api/v1/tenant/sandboxes", "/api/v1/webhooks/e2b/", "/api/v1/webhooks/daytona/"},
		"/autopilot/ci/setup":        {"/api/v1/webhooks/github/"},
	} {
		tab.Go(path)
		html, err := tab.Page.Content()
		require.NoError(t, err)
		for _, address := range want {
			assert.Contains(t, html, server.URL+address, path)
		}
		assert.Subset(t, []string{server.URL}, loopbackOrigin.FindAllString(html, -1), path)
	}

	webhook, err := tab.Page.Evaluate(`fetch('/api/v1/tenant/ci/autopilot/github').then((response) => response.text())`)
	require.NoError(t, err)
	assert.Contains(t, webhook, server.URL+"/api/v1/webhooks/github/")

	tab.Go("/settings/members")
	tab.Fill("Email", "new@example.com")
	tab.Click("Create invitation")
	invitation := tab.Snippet("Invitation link")
	require.Contains(t, invitation, server.URL+"/invitations/")
	tab.Click("Sign out")
	tab.Sees("You are signed out.")
	tab.Go(invitation)
	tab.Fill("Choose a password", apptest.Password)
	tab.Click("Join")
	tab.IsIn("Acme Labs")
	tab.Click("Sign out")

	tab.Go("/settings/keys")
	tab.Fill("Email", "new@example.com")
	tab.Fill("Password", apptest.Password)
	tab.Click("Sign in")
	tab.Sees("No keys yet")

	// The flash's cookie lasts only until the next page, so this request does not follow its redirect.
	response, err := tab.Page.Request().Post(server.URL+"/settings/account", playwright.APIRequestContextPostOptions{
		Form:         map[string]any{"current_password": apptest.Password, "password": "another password"},
		MaxRedirects: new(0),
	})
	require.NoError(t, err)
	require.Equal(t, http.StatusSeeOther, response.Status())
	cookies, err := tab.Page.Context().Cookies()
	require.NoError(t, err)
	require.Len(t, cookies, 2)
	for _, cookie := range cookies {
		assert.True(t, cookie.Secure && cookie.HttpOnly, cookie.Name)
	}
	assert.Equal(t, []string{server.URL}, requested())
}

// recordOrigins returns a function that lists the origins that the tab has sent requests to since.
func recordOrigins(tab *harness.Tab) func() []string {
	var origins sync.Map
	tab.Page.OnRequest(func(request playwright.Request) {
		origins.Store(cmp.Or(loopbackOrigin.FindString(request.URL()), request.URL()), true)
	})
	return func() (list []string) {
		for origin := range origins.Range {
			list = append(list, origin.(string))
		}
		return list
	}
}
