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
)

func invite(s *apptest.Server, by *apptest.Client, email, role string) (path string) {
	page := by.Post("/settings/members", url.Values{"email": {email}, "role": {role}}).Page(http.StatusOK)
	return strings.TrimPrefix(page.Find("[data-snippet] code").Text(), s.URL)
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
