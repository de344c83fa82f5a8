package handlers_test

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
)

func invite(s *apptest.Server, by *apptest.Client, email, role string) (path string) {
	page := by.Post("/settings/members", url.Values{"email": {email}, "role": {role}}).Page(http.StatusOK)
	return strings.TrimPrefix(page.Find("[data-snippet] code").Text(), s.URL)
}

// join makes an existing user the owner of another organization.
func join(t *testing.T, s *apptest.Server, email, org string) account.Organization {
	added, err := s.Accounts.Operator.AddUser(t.Context(), account.NewUser{Email: email, Org: org}, "owner")
	require.NoError(t, err)
	return added.Org
}

func TestAnInvitationWorksOnceAndExpires(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.On(t, database)
		admin := s.SignedIn(account.Admin)
		password := url.Values{"password": {apptest.Password}}
		require.Equal(t, http.StatusForbidden, admin.Post("/settings/members", url.Values{"email": {"new@example.com"}, "role": {"owner"}}).Status)

		replaced := invite(s, admin, "new@example.com", "admin")
		link := invite(s, admin, "new@example.com", "member")
		require.Equal(t, http.StatusNotFound, s.Anonymous().Post(replaced, password).Status)
		require.Equal(t, http.StatusSeeOther, s.Anonymous().Post(link, password).Status)
		require.Equal(t, http.StatusNotFound, s.Anonymous().Post(link, password).Status)
		joined, err := s.Accounts.Operator.ActAs(t.Context(), "new@example.com", apptest.Org)
		require.NoError(t, err)
		require.Equal(t, account.Member, joined.Role)

		late := invite(s, admin, "late@example.com", "member")
		s.SetNow(time.Now().AddDate(0, 0, 8))
		require.Equal(t, http.StatusNotFound, s.Anonymous().Post(late, password).Status)
	})
}

func TestAnInvitationCannotOpenSomeoneElsesAccount(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.On(t, database)
		rival := s.Caller("Rival", account.Owner)
		link := invite(s, s.SignedIn(account.Admin), rival.User.Email, "member")

		client := s.Anonymous()
		require.Equal(t, http.StatusUnprocessableEntity, client.Post(link, url.Values{"password": {"the admin's choice"}}).Status)
		client.Post(link, url.Values{"password": {apptest.Password}})
		require.Equal(t, apptest.Org, client.Get(tenantPath).Data()["name"])
		require.Equal(t, "Rival", client.With("X-CostGraph-Tenant-ID", strings.ToUpper(rival.Org.ID)).Get(tenantPath).Data()["name"])

		client.Post("/switch", url.Values{"org_id": {rival.Org.ID}})
		require.Equal(t, "Rival", client.Get(tenantPath).Data()["name"])
	})
}

func TestTheLastOwnerStays(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.On(t, database)
		owner := s.SignedIn(account.Owner)
		key := s.Key()
		self := "/settings/members/" + s.Caller(apptest.Org, account.Owner).User.ID
		heir := "/settings/members/" + s.Caller(apptest.Org, account.Member).User.ID

		require.Contains(t, owner.Post(self+"/remove", nil).Body, "needs an owner")
		require.Contains(t, owner.Post(self+"/role", url.Values{"role": {"admin"}}).Body, "needs an owner")
		key.Get(tenantPath).Data()

		owner.Post(heir+"/role", url.Values{"role": {"owner"}})
		owner.Post(self+"/remove", nil)
		owner.Get(tenantPath).Refused(http.StatusUnauthorized)
		key.Get(tenantPath).Refused(http.StatusUnauthorized)
	})
}

func TestAnotherOrganizationsIDsAreNotFound(t *testing.T) {
	s := apptest.New(t)
	ctx := t.Context()
	victim := s.Caller(apptest.Org, account.Owner)
	s.Key()
	invite(s, s.SignedIn(account.Owner), "new@example.com", "member")
	keys, err := s.Accounts.Keys.List(ctx, victim)
	require.NoError(t, err)
	invitations, err := s.Accounts.Invitations.Pending(ctx, victim)
	require.NoError(t, err)

	rival := s.SignedInTo("Rival", account.Owner)
	for _, path := range []string{
		"/settings/keys/" + keys[0].ID + "/revoke",
		"/settings/invitations/" + invitations[0].ID + "/withdraw",
		"/settings/members/" + victim.User.ID + "/role",
		"/settings/members/" + victim.User.ID + "/remove",
	} {
		require.Equal(t, http.StatusNotFound, rival.Post(path, url.Values{"role": {"member"}}).Status, path)
	}
	require.Equal(t, http.StatusForbidden, rival.Post("/switch", url.Values{"org_id": {victim.Org.ID}}).Status)
	require.Contains(t, rival.Post("/settings/organization", url.Values{"name": {"ACME"}, "time_zone": {"UTC"}}).Body, "has this name")
}

func TestAKeyShowsItsUseUntilItIsRevoked(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.On(t, database)
		other := apptest.On(t, database)
		owner := s.SignedIn(account.Owner)
		key := s.Key()
		require.Contains(t, owner.Get("/settings/keys").Body, "Never")

		key.Get(tenantPath).Data()
		key.At(other.URL).Get(tenantPath).Data()
		require.Eventually(t, func() bool { return !strings.Contains(owner.Get("/settings/keys").Body, "Never") }, time.Minute, 10*time.Millisecond)
		page := owner.Get("/settings/keys")
		require.NotContains(t, page.Body, key.Header.Get("X-API-Key"))

		owner.Post(page.Page(http.StatusOK).Find(`form[action*="/revoke"]`).AttrOr("action", ""), nil)
		key.Get(tenantPath).Refused(http.StatusUnauthorized)
		other.SetNow(time.Now().Add(5 * time.Second))
		key.At(other.URL).Get(tenantPath).Refused(http.StatusUnauthorized)
	})
}

func TestARoleFormDoesNotOverwriteSomeoneElsesChange(t *testing.T) {
	s := apptest.New(t)
	owner := s.SignedIn(account.Owner)
	path := "/settings/members/" + s.Caller(apptest.Org, account.Member).User.ID + "/role"
	save := func(shown, chosen string) apptest.Response {
		return owner.Post(path, url.Values{"_token": {rand.Text()}, "_shown.role": {shown}, "role": {chosen}})
	}
	role := func() account.Role { return s.Caller(apptest.Org, account.Member).Role }
	save("member", "admin")

	require.Equal(t, http.StatusSeeOther, save("member", "member").Status)
	require.Equal(t, account.Admin, role(), "a choice that was left alone")

	form := save("member", "owner").Page(http.StatusUnprocessableEntity).Find(`form[action^="` + path + `"]`)
	require.Regexp(t, `changed by someone else.*Theirs is Admin`, form.Text())
	require.Equal(t, "Owner", form.Find("[selected]").Text())
	require.Equal(t, account.Admin, role())

	save(form.Find(`[name="_shown.role"]`).AttrOr("value", ""), "owner")
	require.Equal(t, account.Owner, role())
}

func TestAChangeSaysWhichInvitationsItWithdrew(t *testing.T) {
	for _, action := range []string{"/role", "/remove"} {
		s := apptest.New(t)
		owner := s.SignedIn(account.Owner)
		invite(s, s.SignedIn(account.Admin), "withdrawn@example.com", "member")
		invite(s, owner, "kept@example.com", "member")

		path := "/settings/members/" + s.Caller(apptest.Org, account.Admin).User.ID + action
		page := owner.Post(path, url.Values{"role": {"member"}}).Page(http.StatusOK)
		require.Equal(t, "withdrawn@example.com, as a member", page.Find("[role=status] li").Text())
		require.NotContains(t, page.Find("table").Text(), "withdrawn@")
		require.Contains(t, page.Find("table").Text(), "kept@")
	}
}

func TestAButtonWhoseSubjectIsGoneSaysSo(t *testing.T) {
	owner := apptest.New(t).SignedIn(account.Owner).With("HX-Request", "true")
	for path, want := range map[string]string{
		"/settings/keys/gone/revoke":          "That key was already revoked",
		"/settings/invitations/gone/withdraw": "That invitation was already used, replaced or withdrawn",
		"/settings/members/gone/role":         "That person is no longer in this organization",
		"/settings/members/gone/remove":       "That person is no longer in this organization",
	} {
		require.Contains(t, owner.Post(path, url.Values{"role": {"admin"}}).Body, want)
	}
}

func TestPeopleAreOfferedOnlyWhatTheyMayDo(t *testing.T) {
	s := apptest.New(t)
	invite(s, s.SignedIn(account.Owner), "heir@example.com", "owner")
	invite(s, s.SignedIn(account.Owner), "new@example.com", "member")
	buttons := func(role account.Role, path string) []string {
		page := s.SignedIn(role).Get(path).Page(http.StatusOK)
		return page.Find("main form button").Map(func(_ int, button *goquery.Selection) string { return button.Text() })
	}

	require.Equal(t, []string{"Leave"}, buttons(account.Member, "/settings/members"))
	require.Equal(t, []string{"Leave", "Create invitation", "Withdraw"}, buttons(account.Admin, "/settings/members"))
	require.Empty(t, buttons(account.Member, "/settings/organization"))
}

func TestAPageOfAnOrganizationThatOneIsNotInOffersAWayOn(t *testing.T) {
	s := apptest.New(t)
	own := s.Caller(apptest.Org, account.Owner).Org.ID
	theirs := "?org=" + s.Caller("Rival", account.Owner).Org.ID
	browser := s.SignedIn(account.Owner).With("Upgrade-Insecure-Requests", "1")

	page := browser.Get("/settings/members" + theirs).Page(http.StatusForbidden)
	require.Equal(t, "You are not in this organization", page.Find("h1").Text())
	require.Equal(t, 1, page.Find(`a[href="/"]`).Length())
	require.NotRegexp(t, "Rival|Tenant", page.Text())
	require.Contains(t, browser.With("HX-Request", "true").Post("/settings/keys"+theirs, nil).Body, "nothing was changed")

	switched := browser.Post("/switch"+theirs, url.Values{"org_id": {own}, "from": {"/autopilot/ci/history/7"}})
	require.Equal(t, "/autopilot/ci?org="+own, switched.Header.Get("Location"))
	browser.Post("/logout"+theirs, nil)
	browser.Get(tenantPath).Refused(http.StatusUnauthorized)
}
