package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/e2e/harness"
)

func TestABrowserStaysUnderThePublicPath(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		path    string
		removed bool
	}{
		"passed on": {path: "/Tools/auto-pilot"},
		"removed":   {path: "/autopilot", removed: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := harness.NewPathProxy(t, test.path)
			proxy.RemovePath = test.removed
			typed := " HTTP" + strings.TrimPrefix(proxy.URL, "http") + "/"
			direct := harness.Install(t).Serve("--public-url", typed, allowPrivate)
			assert.Equal(t, http.StatusOK, apptest.NewClient(t, direct.URL).Get("/healthz").Status)

			server := proxy.Forward(direct)
			tab := server.Open()
			setUpUnderPath(t, server, tab)
			connectGitHubUnderPath(tab)
			followAlertUnderPath(t, server, tab)
			joinUnderPath(t, server, tab)

			cookies, err := tab.Page.Context().Cookies()
			require.NoError(t, err)
			require.Len(t, cookies, 1)
			assert.Equal(t, test.path, cookies[0].Path)
		})
	}
}

func setUpUnderPath(t *testing.T, server *harness.Server, tab *harness.Tab) {
	link := server.Printed(`(\S+/setup/\S+)`)
	require.Contains(t, link, server.URL+"/setup/")
	tab.Go(link)
	tab.Fill("Organization", apptest.Org)
	tab.Fill("Email", "owner@example.com")
	tab.Fill("Password", apptest.Password)
	tab.Click("Create organization")

	tab.Click("Organization")
	tab.Fill("Name", apptest.Org)
	tab.Click("Save")
	tab.Sees("Organization saved.")
	tab.Click("Members")
	tab.Back()
	tab.Holds("Name", apptest.Org)
	assert.Contains(t, tab.Page.URL(), server.URL+"/settings/organization?org=")

	loaded, err := tab.Page.Evaluate(`async () => 'htmx' in window && (await document.fonts.load('1em Inter')).length > 0`)
	require.NoError(t, err)
	assert.Equal(t, true, loaded, "the scripts, the stylesheet and the font")
}

// GitHub sends the browser back twice, to addresses from the App's manifest.
func connectGitHubUnderPath(tab *harness.Tab) {
	tab.Go("/autopilot/ci/setup")
	tab.Fill("GitHub organization", "Acme")
	tab.Click("Create the GitHub App")
	tab.Click("Create GitHub App")
	tab.Click("Install")
	tab.Sees("Connected to acme with the App")
}

func followAlertUnderPath(t *testing.T, server *harness.Server, tab *harness.Tab) {
	owner := server.SignedIn("owner@example.com")
	receiver := addReceiver(t, owner, "Pager", "budget.exceeded")
	exceedABudget(owner, server.WithKey(server.NewKey("owner@example.com")))
	attempt := receiver.next()
	attempt.answer <- http.StatusOK

	var message struct{ Data struct{ URL string } }
	require.NoError(t, json.Unmarshal(attempt.body, &message))
	require.Contains(t, message.Data.URL, server.URL+"/autopilot/sandboxes?")
	tab.Go(message.Data.URL)
	tab.Sees("Daytona")
}

func joinUnderPath(t *testing.T, server *harness.Server, tab *harness.Tab) {
	tab.Click("Members")
	tab.Fill("Email", "new@example.com")
	tab.Click("Create invitation")
	invitation := tab.Snippet("Invitation link")
	require.Contains(t, invitation, server.URL+"/invitations/")
	tab.Click("Sign out")
	tab.Sees("You are signed out.")
	tab.Go(invitation)
	tab.Fill("Choose a password", apptest.Password)
	tab.Click("Join")
	tab.IsIn(apptest.Org)

	// A link that is followed after the sign-in has ended leads, through the sign-in page, to where it pointed.
	require.NoError(t, tab.Page.Context().ClearCookies())
	tab.Click("Budgets")
	tab.Fill("Email", "new@example.com")
	tab.Fill("Password", apptest.Password)
	tab.Click("Sign in")
	tab.Sees("tight")
	assert.Contains(t, tab.Page.URL(), server.URL+"/autopilot/budgets?org=")
}
