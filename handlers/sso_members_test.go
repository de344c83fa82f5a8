package handlers_test

import (
	"bytes"
	stdlog "log"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/handlers/sso/ssotest"
)

var withoutPassword = url.Values{"without_password": {"true"}}

func TestLinkingWithoutThePasswordLeavesNothingToWhoeverTookTheAddress(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apptest.Server) {
		ctx := t.Context()
		invitations := s.Accounts.Invitations
		squatter := s.Caller("Aardvark", account.Owner)
		provider := s.EnableSSO(false, acmeMappings...)
		token, err := invitations.Create(ctx, squatter, ada, "owner")
		require.NoError(t, err)
		invitation, err := invitations.Find(ctx, token)
		require.NoError(t, err)
		token, err = invitations.Accept(ctx, invitation, apptest.Password, netip.Addr{})
		require.NoError(t, err)
		session, err := s.Accounts.SignIns.Resume(ctx, token)
		require.NoError(t, err)
		spare, err := invitations.Create(ctx, session.Caller, "spare@else.example", "owner")
		require.NoError(t, err)
		anothers, err := invitations.Create(ctx, squatter, "bob@else.example", "member")
		require.NoError(t, err)

		browser, _ := provider.SignIn(ssotest.Person(ada))
		page := browser.Get(linkPath).Page(http.StatusOK)
		require.Contains(t, page.Find("#organizations").Text(), "Aardvark")
		require.Contains(t, page.Text(), "1 open invitation")
		requireSignedIn(t, browser, browser.Post(linkPath, withoutPassword))

		_, err = invitations.Find(ctx, spare)
		require.Error(t, err)
		_, err = invitations.Find(ctx, anothers)
		require.NoError(t, err)
		require.Contains(t, browser.Get(tenant).Body, apptest.Org)
		later, _ := provider.SignIn(ssotest.Person(ada))
		require.NotContains(t, later.Get(tenant).Body, "Aardvark")
	})
}

func TestALastOwnerWhoMatchedIsRemovedOnceThereIsAnother(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apptest.Server) {
		email := s.Caller(apptest.Org, account.Owner).User.Email
		provider := s.EnableSSO(false, "group:platform=Acme:admin", "group:founders=Acme:owner")
		browser, _ := provider.SignIn(ssotest.Person(email, "platform"))
		requireSignedIn(t, browser, browser.Post(linkPath, withoutPassword))
		require.Equal(t, account.Owner, roleOf(t, s, email, apptest.Org))

		provider.SignIn(ssotest.Person(ada, "founders"))
		provider.SignIn(ssotest.Person(email))
		require.Empty(t, roleOf(t, s, email, apptest.Org))
	})
}

func TestTheKeysThatSomeoneMadeAreKnownUnderANewAddressAndAtADemotion(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apptest.Server) {
		ctx := t.Context()
		owner := s.Caller(apptest.Org, account.Owner)
		provider := s.EnableSSO(false, acmeMappings...)
		provider.SignIn(ssotest.Person(ada, "platform"))
		admin, err := s.Accounts.Operator.ActAs(ctx, ada, apptest.Org)
		require.NoError(t, err)
		s.NewKey(admin, account.NewKey{ForOrganization: true}, account.ScopeSettingsWrite)
		s.NewKey(admin, account.NewKey{}, account.ScopeRead)
		provider.SignIn(ssotest.Person(ada, "platform").With("email", "lovelace@acme.example"))

		removal, err := s.Accounts.Team.PreviewRemoval(ctx, owner, admin.User.ID)
		require.NoError(t, err)
		require.Len(t, removal.Known, 1)
		for role, known := range map[string]int{"member": 1, "admin": 0, "owner": 0} {
			change, err := s.Accounts.Team.PreviewRole(ctx, owner, admin.User.ID, role)
			require.NoError(t, err)
			require.Len(t, change.Known, known, role)
			require.Empty(t, change.Stopped, role)
		}
	})
}

func TestARemovalSaysWhoComesBackAndWhenKeysChanged(t *testing.T) {
	t.Parallel()
	const comesBack = "come back at their next sign-in"
	s := apptest.New(t)
	owner := s.SignedIn(account.Owner)
	require.NotContains(t, owner.Get("/settings/members").Body, "come back")
	s.EnableSSO(false, acmeMappings...).SignIn(ssotest.Person(ada))
	require.Contains(t, owner.Get("/settings/members").Body, comesBack)

	member, err := s.Accounts.Operator.ActAs(t.Context(), ada, apptest.Org)
	require.NoError(t, err)
	remove := "/settings/members/" + member.User.ID + "/remove"
	submit := func(form *goquery.Selection, keep ...string) *goquery.Selection {
		values := url.Values{"keep": keep}
		for _, input := range form.Find("input[type=hidden]").EachIter() {
			values.Add(input.AttrOr("name", ""), input.AttrOr("value", ""))
		}
		return owner.Post(remove, values).Page(http.StatusOK).Find(`[aria-label="Confirm the removal"]`)
	}
	s.NewKey(member, account.NewKey{}, account.ScopeRead)
	panel := submit(owner.Get("/settings/members").Page(http.StatusOK).Find(`form[action^="` + remove + `"]`))
	require.Contains(t, panel.Text(), comesBack)
	require.NotContains(t, panel.Text(), "nothing was done")

	kept := panel.Find("[name=keep]").AttrOr("value", "")
	s.NewKey(member, account.NewKey{}, account.ScopeRead)
	panel = submit(panel, kept)
	require.Contains(t, panel.Text(), "Their keys changed after you opened the page, so nothing was done.")
	require.Equal(t, 2, panel.Find("[name=keep]").Length())
	require.Equal(t, []string{kept}, panel.Find("[checked]").Map(func(_ int, box *goquery.Selection) string { return box.AttrOr("value", "") }))
	require.Equal(t, account.Member, roleOf(t, s, ada, apptest.Org))
}

// This test replaces the default logger, so it is not parallel.
func TestARefusedSingleSignOnIsLogged(t *testing.T) {
	var log bytes.Buffer
	// Setting a logger also redirects package log, through which the original one writes.
	defer stdlog.SetFlags(stdlog.Flags())
	defer stdlog.SetOutput(stdlog.Writer())
	defer slog.SetDefault(slog.Default())
	t.Run("refusal", func(t *testing.T) {
		slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
		apptest.New(t).EnableSSO(false, acmeMappings...).SignIn(ssotest.Person("eve@else.example"))
	})
	require.Regexp(t, `refused a single sign-on.*eve@else.example, who is in no organization`, log.String())
}
