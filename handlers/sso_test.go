package handlers_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/handlers/sso/ssotest"
)

const (
	ada      = "ada@acme.example"
	tenant   = "/api/v1/tenant"
	linkPath = "/login/sso/link"
)

var acmeMappings = []string{"domain:acme.example=Acme:member", "group:platform=Acme:admin", "group:founders=Acme:owner"}

func eachServer(t *testing.T, test func(t *testing.T, s *apptest.Server)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, database *db.DB) { test(t, apptest.On(t, database)) })
}

// roleOf returns "" for someone who is not in the organization.
func roleOf(t *testing.T, s *apptest.Server, email, org string) account.Role {
	t.Helper()
	caller, _ := s.Accounts.Operator.ActAs(t.Context(), email, org)
	return caller.Role
}

func requireSignedIn(t *testing.T, browser *apptest.Client, response apptest.Response) {
	t.Helper()
	require.Equal(t, http.StatusSeeOther, response.Status, response.Body)
	browser.Get(tenant).Data()
}

func requireKeptOut(t *testing.T, browser *apptest.Client, response apptest.Response, reason string) {
	t.Helper()
	require.Contains(t, response.Page(http.StatusUnauthorized).Find("[role=alert]").Text(), reason)
	browser.Get(tenant).Refused(http.StatusUnauthorized)
}

func TestAWrongAnswerFromTheProviderLetsNobodyIn(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	provider := s.EnableSSO(false, acmeMappings...)
	good := ssotest.Person(ada)
	noEmail := good.With("email", nil).With("email_verified", nil)

	for name, wrong := range map[string]struct {
		answer ssotest.Answer
		reason string
	}{
		"nonce":                {good.With("nonce", "another"), "from another sign-in"},
		"no nonce":             {good.With("nonce", nil), "from another sign-in"},
		"audience":             {good.With("aud", "another"), "another client"},
		"authorized party":     {good.With("aud", []string{ssotest.ClientID, "another"}).With("azp", "another"), "another client"},
		"issuer":               {good.With("iss", provider.URL+"/another"), "another issuer"},
		"signature":            {ssotest.Answer{Token: good.Token, Forged: true}, "not signed by the issuer"},
		"expiry":               {good.With("exp", time.Now().Add(-time.Minute).Unix()), "expired"},
		"no subject":           {good.With("sub", nil), "names nobody"},
		"unverified email":     {good.With("email_verified", false), "has not verified"},
		"unverified, in words": {good.With("email_verified", "false"), "has not verified"},
		"silent on verifying":  {good.With("email_verified", nil), "has not verified"},
		"no email":             {noEmail, "no email address"},
		"a lookalike email":    {good.With("email", "\u212aay@acme.example"), "no email address"},
		"a lookalike domain":   {good.With("email", "ada@notacme.example"), "in no organization"},
		"a subdomain":          {good.With("email", "ada@mail.acme.example"), "in no organization"},
		"groups left out": {
			good.With("groups", nil).With("_claim_names", ssotest.Claims{"groups": "graph"}).With("_claim_sources", ssotest.Claims{"graph": struct{}{}}), "too many",
		},
		"another's user info": {
			ssotest.Answer{Token: noEmail.Token, UserInfo: ssotest.Claims{"sub": "bob", "email": ada, "email_verified": true}}, "another person",
		},
		"another address verified": {
			ssotest.Answer{Token: good.With("email_verified", nil).Token, UserInfo: ssotest.Claims{"email": "eve@else.example", "email_verified": true}},
			"eve@else.example, who is in no organization",
		},
	} {
		t.Run(name, func(t *testing.T) {
			browser := s.Anonymous().For(t)
			requireKeptOut(t, browser, browser.Get(provider.Depart(browser, "/login/sso", wrong.answer)), wrong.reason)
		})
	}

	needsSetup, err := s.Accounts.Setup.Needed(t.Context())
	require.NoError(t, err)
	require.True(t, needsSetup, "no account was made")
}

func TestProvidersSpellTheirClaimsDifferently(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	provider := s.EnableSSO(false, acmeMappings...)
	admin := ssotest.Person(ada, "platform")
	for name, answer := range map[string]ssotest.Answer{
		"capitals":          admin.With("email", " Ada@ACME.example"),
		"a boolean as text": admin.With("email_verified", "true"),
		"Entra's claim":     admin.With("email_verified", nil).With("xms_edov", true),
		"one group as text": admin.With("groups", "platform"),
		"several audiences": admin.With("aud", []string{"api", ssotest.ClientID}).With("azp", ssotest.ClientID),
		"only in user info": {Token: ssotest.Claims{"sub": ada}, UserInfo: admin.Token},
	} {
		browser, response := provider.SignIn(answer)
		requireSignedIn(t, browser, response)
		require.Equal(t, account.Admin, roleOf(t, s, ada, apptest.Org), name)
	}
}

func TestACallbackWorksOnceInTheBrowserThatBeganIt(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apptest.Server) {
		provider := s.EnableSSO(false, acmeMappings...)
		const lost = "already used, took too long, or began in another browser"

		browser := s.Anonymous()
		begun := browser.Get("/login/sso?next=" + url.QueryEscape("/autopilot/budgets?x=1"))
		callback := provider.Approve(begun.Header.Get("Location"), ssotest.Person(ada)).RequestURI()
		secondTab := provider.Depart(browser, "/login/sso?next=https://else.example/", ssotest.Person(ada))

		victim := s.Anonymous()
		theirs := provider.Depart(victim, "/login/sso", ssotest.Person(ada))
		requireKeptOut(t, victim, victim.Get(callback), lost)
		stolenCode, _, _ := strings.Cut(callback, "&state=")
		_, ownState, _ := strings.Cut(theirs, "&state=")
		requireKeptOut(t, victim, victim.Get(stolenCode+"&state="+ownState), "already used")
		requireKeptOut(t, browser, browser.Get(stolenCode), lost)
		requireKeptOut(t, browser, browser.Get(callback+"x"), lost)

		require.Equal(t, "/autopilot/budgets?x=1", browser.Get(callback).Header.Get("Location"))
		require.Equal(t, "/autopilot/overview", browser.Get(secondTab).Header.Get("Location"))

		cookie, _, _ := strings.Cut(begun.Header.Get("Set-Cookie"), ";")
		replayer := s.Anonymous()
		requireKeptOut(t, replayer, replayer.With("Cookie", cookie).Get(callback), lost)

		late := s.Anonymous()
		callback = provider.Depart(late, "/login/sso", ssotest.Person(ada))
		s.SetNow(time.Now().Add(account.ChallengeLifetime))
		requireKeptOut(t, late, late.Get(callback), lost)

		browser.Get(tenant).Data()
		s.SetNow(time.Now().Add(12 * time.Hour))
		browser.Get(tenant).Refused(http.StatusUnauthorized)
	})
}

func TestMappingsApplyAtEverySignIn(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apptest.Server) {
		provider := s.EnableSSO(false, "group:staff=Acme:member", "group:platform=acme:admin", "group:founders=ACME:owner", "group:lab=Lab:owner")
		signsInAs := func(email string, want account.Role, groups ...string) *apptest.Client {
			t.Helper()
			browser, _ := provider.SignIn(ssotest.Person(email, groups...))
			require.Equal(t, want, roleOf(t, s, email, apptest.Org))
			return browser
		}

		signsInAs(ada, "", "Staff")
		signsInAs(ada, account.Admin, "staff", "platform")
		signsInAs(ada, account.Owner, "founders", "platform")
		signsInAs(ada, account.Owner, "staff")
		earlier := signsInAs(ada, account.Owner)

		founder, err := s.Accounts.Operator.ActAs(t.Context(), ada, apptest.Org)
		require.NoError(t, err)
		personal := s.NewKey(founder, account.NewKey{}, account.ScopeRead)
		shared := s.NewKey(founder, account.NewKey{ForOrganization: true}, account.ScopeRead)
		signsInAs("bob@acme.example", account.Owner, "founders")
		signsInAs(ada, account.Member, "staff")
		personal.Get(tenant).Data()

		browser, response := provider.SignIn(ssotest.Person(ada))
		requireKeptOut(t, browser, response, "in no organization")
		earlier.Get(tenant).Refused(http.StatusUnauthorized)
		personal.Get(tenant).Refused(http.StatusUnauthorized)
		shared.Get(tenant).Data()

		_, err = s.Accounts.Operator.AddUser(t.Context(), account.NewUser{Email: ada, Org: apptest.Org}, "admin")
		require.NoError(t, err)
		signsInAs(ada, account.Admin, "lab")
		require.Equal(t, account.Owner, roleOf(t, s, ada, "Lab"))
	})
}

func TestAMappingFollowsItsOrganizationThroughARename(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apptest.Server) {
		owner, rival := s.Caller(apptest.Org, account.Owner), s.Caller("Rival", account.Owner)
		s.EnableSSO(false, acmeMappings[0])
		require.NoError(t, s.Accounts.Team.UpdateOrganization(t.Context(), owner, "Acme Labs", "UTC"))
		require.NoError(t, s.Accounts.Team.UpdateOrganization(t.Context(), rival, "Acme", "UTC"))

		restarted := apptest.On(t, s.DB)
		browser, _ := restarted.EnableSSO(false, acmeMappings[0]).SignIn(ssotest.Person(ada))
		require.Equal(t, owner.Org.ID, browser.Get(tenant).Data()["id"])
		require.Empty(t, roleOf(t, s, ada, "Acme"))

		typo := account.SSOOptions{Mappings: []account.Mapping{{Domain: "acme.example", Org: "Acmee", Role: account.Member}}}
		require.ErrorContains(t, apptest.On(t, s.DB).Accounts.SSO.Enable(t.Context(), typo), `"Acmee", and there is none`)
		_, err := s.Accounts.Operator.In(t.Context(), "Acmee")
		require.Error(t, err)
	})
}

func TestAPersonIsTheirSubjectAndNotTheirEmail(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apptest.Server) {
		provider := s.EnableSSO(false, acmeMappings...)
		provider.SignIn(ssotest.Person(ada, "founders"))

		browser, response := provider.SignIn(ssotest.Person(ada).With("sub", "a later hire"))
		requireKeptOut(t, browser, response, "linked to another person")

		const married = "ada.king@acme.example"
		browser, response = provider.SignIn(ssotest.Person(ada, "founders").With("email", married))
		requireSignedIn(t, browser, response)
		require.Equal(t, account.Owner, roleOf(t, s, married, apptest.Org))
		provider.SignIn(ssotest.Person(ada).With("sub", "a later hire"))
		require.Equal(t, account.Member, roleOf(t, s, ada, apptest.Org))

		require.NoError(t, s.Accounts.Operator.Unlink(t.Context(), married))
		browser.Get(tenant).Refused(http.StatusUnauthorized)
		browser, response = provider.SignIn(ssotest.Person(married, "founders").With("sub", "made again"))
		requireSignedIn(t, browser, response)
	})
}

func TestLinkingKeepsAnAccountWholeOnlyWithItsPassword(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apptest.Server) {
		provider := s.EnableSSO(false)
		for role, form := range map[account.Role]url.Values{
			account.Owner: {"password": {apptest.Password}},
			account.Admin: {"without_password": {"true"}},
		} {
			caller := s.Caller(apptest.Org, role)
			email := caller.User.Email
			earlier := s.SignedIn(role)
			personal := s.NewKey(caller, account.NewKey{}, account.ScopeRead)
			shared := s.NewKey(caller, account.NewKey{ForOrganization: true}, account.ScopeRead)

			browser, response := provider.SignIn(ssotest.Person(email).With("email_verified", false))
			requireKeptOut(t, browser, response, "has not verified")
			require.Contains(t, browser.Post(linkPath, form).Header.Get("Location"), "/login")
			browser.Get(tenant).Refused(http.StatusUnauthorized)

			otherTab, _ := provider.SignIn(ssotest.Person(email))
			browser, response = provider.SignIn(ssotest.Person(email))
			require.Equal(t, linkPath, response.Header.Get("Location"))
			require.Contains(t, browser.Get(linkPath).Page(http.StatusOK).Text(), "stops its 1 personal API key")
			browser.Post(linkPath, url.Values{"password": {"a guess"}}).Page(http.StatusUnprocessableEntity)
			browser.Get(tenant).Refused(http.StatusUnauthorized)
			requireSignedIn(t, browser, browser.Post(linkPath, form))
			otherTab.Post(linkPath, url.Values{"without_password": {"true"}})
			otherTab.Get(tenant).Refused(http.StatusUnauthorized)

			keys, password := http.StatusOK, http.StatusSeeOther
			if !form.Has("password") {
				keys, password = http.StatusUnauthorized, http.StatusUnauthorized
			}
			require.Equal(t, keys, earlier.Get(tenant).Status)
			require.Equal(t, keys, personal.Get(tenant).Status)
			require.Equal(t, password, s.Anonymous().Post("/login", url.Values{"email": {email}, "password": {apptest.Password}}).Status)
			shared.Get(tenant).Data()
			require.Equal(t, role, roleOf(t, s, email, apptest.Org))
			browser, response = provider.SignIn(ssotest.Person(email))
			requireSignedIn(t, browser, response)
		}
	})
}

func TestWithPasswordsOffOnlySingleSignOnAndKeysWork(t *testing.T) {
	t.Parallel()
	before := apptest.New(t)
	owner := before.Caller(apptest.Org, account.Owner)
	byPassword, key := before.SignedIn(account.Owner), before.Key()
	invitation, err := before.Accounts.Invitations.Create(t.Context(), owner, ada, "admin")
	require.NoError(t, err)
	invitation = "/invitations/" + invitation

	s := apptest.On(t, before.DB)
	provider := s.EnableSSO(true)
	byPassword.At(s.URL).Get(tenant).Refused(http.StatusUnauthorized)
	key.At(s.URL).Get(tenant).Data()
	for _, path := range []string{"/login", invitation} {
		require.Zero(t, s.Anonymous().Get(path).Page(http.StatusOK).Find("form").Length(), path)
		s.Anonymous().Post(path, url.Values{"email": {owner.User.Email}, "password": {apptest.Password}}).Page(http.StatusForbidden)
	}

	browser := s.Anonymous()
	require.Equal(t, invitation, browser.With("Sec-Fetch-Site", "cross-site").Get(invitation+"/sso").Header.Get("Location"))
	requireKeptOut(t, browser, browser.Get(provider.Depart(browser, invitation+"/sso", ssotest.Person("eve@acme.example"))), "is for "+ada)
	requireSignedIn(t, browser, browser.Get(provider.Depart(browser, invitation+"/sso", ssotest.Person(ada))))
	require.Equal(t, account.Admin, roleOf(t, s, ada, apptest.Org))
	s.Anonymous().Get(invitation).Page(http.StatusNotFound)
	require.NotContains(t, browser.Get("/settings/account").Body, "Change password")

	browser, _ = provider.SignIn(ssotest.Person(owner.User.Email))
	requireSignedIn(t, browser, browser.Post(linkPath, url.Values{"password": {apptest.Password}}))

	nobody := account.SSOOptions{PasswordsOff: true}
	require.ErrorContains(t, apptest.New(t).Accounts.SSO.Enable(t.Context(), nobody), "Nobody could sign in")
}

func TestAnInvitedEmailCannotBeClaimed(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apptest.Server) {
		ctx := t.Context()
		s.Caller(apptest.Org, account.Owner)
		provider := s.EnableSSO(false, "group:platform=Acme:admin")
		chosen := url.Values{"password": {"chosen by the inviter"}}
		token, err := s.Accounts.Invitations.Create(ctx, s.Caller("Rival", account.Owner), ada, "member")
		require.NoError(t, err)
		squatter := s.Anonymous()
		requireSignedIn(t, squatter, squatter.Post("/invitations/"+token, chosen))

		added, err := s.Accounts.Operator.AddUser(ctx, account.NewUser{Email: ada, Password: apptest.Password, Org: apptest.Org}, "owner")
		require.NoError(t, err)
		require.Empty(t, roleOf(t, s, ada, apptest.Org))
		require.Contains(t, s.SignedIn(account.Owner).Get("/settings/members").Body, "Command line")
		squatter.With("X-CostGraph-Tenant-ID", added.Org.ID).Get(tenant).Refused(http.StatusForbidden)

		browser, _ := provider.SignIn(ssotest.Person(ada, "platform"))
		require.Empty(t, roleOf(t, s, ada, apptest.Org), "no mapping applies before the account is linked")
		requireSignedIn(t, browser, browser.Post(linkPath, url.Values{"without_password": {"true"}}))
		require.Equal(t, account.Admin, roleOf(t, s, ada, apptest.Org))
		squatter.Get(tenant).Refused(http.StatusUnauthorized)

		const bob = "bob@acme.example"
		token, err = s.Accounts.Invitations.Create(ctx, s.Caller("Rival", account.Owner), bob, "member")
		require.NoError(t, err)
		s.Anonymous().Post("/invitations/"+token, chosen)
		added, err = s.Accounts.Operator.AddUser(ctx, account.NewUser{Email: bob, Org: "Brand new"}, "owner")
		require.NoError(t, err)
		holder := s.Anonymous()
		requireSignedIn(t, holder, holder.Post("/invitations/"+added.InvitationToken, chosen))
		require.Equal(t, account.Owner, roleOf(t, s, bob, "Brand new"))
	})
}

func TestWithTheProviderDownEverythingElseWorks(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	provider := s.EnableSSO(false, acmeMappings...)
	signedIn, _ := provider.SignIn(ssotest.Person(ada))
	browser := s.Anonymous()
	callback := provider.Depart(browser, "/login/sso", ssotest.Person(ada))
	provider.Close()

	require.Contains(t, browser.Get(callback).Page(http.StatusServiceUnavailable).Text(), "cannot be reached")
	signedIn.Get(tenant).Data()
	s.SignedIn(account.Admin).Get(tenant).Data()
	s.OrganizationKey(account.ScopeSandboxRoute).Post(tenant+"/sandboxes/route", `{"providers":["e2b","modal"]}`).Data()
}
