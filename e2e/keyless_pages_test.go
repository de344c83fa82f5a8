package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
	"autopilot/handlers/github/githubtest"
)

func TestSetupSaysHowToRouteWithNoKey(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	hub := installation.GitHub
	hub.AddRepository(githubtest.Repository{Name: "api"})
	owner := installation.AddUser(account.Owner)
	const rivalOwner = "owner@rival.example"
	installation.AddUserTo("Rival", rivalOwner, account.Owner)

	private := installation.Serve()
	tab := private.Open().SignIn(owner, apptest.Password)
	tab.Go("/autopilot/ci/setup")
	tab.SeesIn(tab.Page.Locator("#keyless"), "Not available", "--public-url")
	tab.Audit("ci-keyless-no-public-url")

	proxy := harness.NewTLSProxy(t)
	server := installation.Serve("--public-url", proxy.URL)
	tab = proxy.Forward(server).Open(playwright.BrowserNewContextOptions{IgnoreHttpsErrors: new(true)}).SignIn(owner, apptest.Password)
	tab.Go("/autopilot/ci/setup")
	keyless := tab.Page.Locator("#keyless")
	tab.SeesIn(keyless, "GitHub is not connected")

	token := hub.NewToken(githubtest.Grant{Lacks: []string{githubtest.Members}})
	tab.Fill("Organization or user", "acme")
	tab.Fill("Token", token)
	tab.Click("Connect with the token")
	tab.Sees("Imported")
	tab.SeesIn(keyless, "The token only imports", "Members")
	tab.Audit("ci-keyless-imports-only")

	rival := private.SignedIn(rivalOwner)
	rival.Put(ciConnectionPath, map[string]string{"owner": "acme", "token": hub.NewToken(githubtest.Grant{})}).Data()
	hub.SetGrant(token, githubtest.Grant{})
	tab.Click("Try again")
	admin := private.SignedIn(owner).At(server.URL)
	require.Eventually(t, func() bool {
		return strings.Contains(admin.Get(ciConnectionPath).Body, "held_by_another_organization")
	}, time.Minute, 10*time.Millisecond)
	tab.Go("/autopilot/ci/setup")
	tab.SeesIn(keyless, "Another organization on this server holds acme")
	tab.Lacks("Rival")
	tab.Audit("ci-keyless-held")

	rival.Delete(ciConnectionPath).Data()
	tab.Go("/autopilot/ci/setup")
	require.Contains(t, tab.Snippet("In the routing job"), "id-token: write")
	tab.Audit("ci-keyless-available")
}
