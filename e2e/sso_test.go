package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func signInAtProvider(tab *harness.Tab, email, groups string) {
	tab.Fill("Work email", email)
	tab.Fill("Groups", groups)
	tab.Click("Continue")
}

func beginSSO(server *harness.Server, path string) *harness.Tab {
	tab := server.Open()
	tab.Go(path)
	tab.Click("Sign in with single sign-on")
	return tab
}

func TestPeopleSignInAtARealProvider(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	provider := installation.NewIdentityProvider()
	installation.Env = append(installation.Env, "AUTOPILOT_OIDC_MAP=group:founders=Acme:owner; domain:acme.example=Acme:member\r\n")
	server := installation.Serve("--no-passwords")
	require.NotContains(t, server.Output(), "/setup/")
	key := server.WithKey(strings.TrimSpace(server.Run("key", "create", "--org", "acme", "--scopes", "sandbox:route")))
	routes := func() { key.Post("/api/v1/tenant/sandboxes/route", `{"providers":["e2b","modal"]}`).Data() }

	early := beginSSO(server, "/")
	early.Sees("Your identity provider cannot be reached")
	require.Len(t, early.TakeErrors(), 1, "the 503")
	routes()
	running := provider.Start(server.URL)

	owner := server.Open()
	var callback string
	owner.Page.OnRequest(func(request playwright.Request) {
		if strings.Contains(request.URL(), "/login/sso/callback?") {
			callback = request.URL()
		}
	})
	owner.Go("/settings/members")
	owner.Audit("sso-login")
	owner.Click("Sign in with single sign-on")
	signInAtProvider(owner, "Ada@Acme.example", "founders")
	owner.Sees("ada@acme.example · owner", "Single sign-on sets this role")

	replayer := server.Open()
	replayer.Go(callback)
	replayer.Sees("That sign-in was already used")
	replayer.Audit("sso-refused")

	stranger := beginSSO(server, "/")
	stranger.Click("Deny")
	stranger.Sees("access_denied")
	stranger.Click("Sign in with single sign-on")
	stranger.Check("Unverified")
	signInAtProvider(stranger, "eve@acme.example", "founders")
	stranger.Sees("has not verified eve@acme.example")

	owner.Fill("Email", "guest@else.example")
	owner.Click("Create invitation")
	guest := server.Open()
	guest.Go(owner.Snippet("Invitation link"))
	guest.Audit("sso-invitation")
	guest.Click("Join with single sign-on")
	signInAtProvider(guest, "guest@else.example", "")
	guest.Click("Account")
	guest.Sees("guest@else.example · member", "no password to change")
	guest.Audit("sso-account")

	running.Kill()
	routes()
	owner.Click("Members")
	owner.Sees("guest@else.example")
	owner.Lacks("eve@acme.example")
}

func TestAnAccountIsLinkedWithItsPassword(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	provider := installation.NewIdentityProvider()
	email := installation.AddUser(account.Owner)
	server := installation.Serve()
	provider.Start(server.URL)
	key := server.WithKey(server.NewKey(email))

	tab := server.Open()
	tab.Go("/autopilot/budgets")
	tab.Audit("sso-login-with-passwords")
	tab.Click("Sign in with single sign-on")
	signInAtProvider(tab, email, "")
	tab.Sees("There is already an account for "+email, "1 personal API key")
	tab.Fill("Its password", "a guess")
	tab.Click("Link and keep everything")
	tab.Sees("Is not this account's password")
	tab.Audit("sso-link")
	tab.Fill("Its password", apptest.Password)
	tab.Click("Link and keep everything")
	tab.IsIn(apptest.Org)
	require.Contains(t, tab.Page.URL(), "/autopilot/budgets")
	require.Equal(t, http.StatusOK, key.Get("/api/v1/tenant").Status)

	tab.Click("Sign out")
	tab.Click("Sign in with single sign-on")
	tab.IsIn(apptest.Org)
}

func TestServeRefusesSingleSignOnThatCannotWork(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	const provider = "--oidc-issuer http://127.0.0.1:1 --oidc-client-id id "
	for flags, cause := range map[string]string{
		"--no-passwords":                                         "need --oidc-issuer",
		"--oidc-issuer http://127.0.0.1:1":                       "needs --oidc-client-id",
		"--oidc-issuer http://login.invalid --oidc-client-id id": "must be an https address",
		provider + "--oidc-map staff":                            "must read like",
		provider + "--oidc-map group:staff=Acmee:member":         "and there is none",
		provider + "--no-passwords":                              "Nobody could sign in",
	} {
		_, err := installation.Try("", strings.Fields("serve --addr 127.0.0.1:0 "+flags)...)
		require.ErrorContains(t, err, cause, flags)
	}
}
