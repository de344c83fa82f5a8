package web_test

import (
	"context"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/domain/account"
	"autopilot/domain/idempotency"
	"autopilot/views/alerts"
)

func TestAFormThatIsNotEncodedClearsNothing(t *testing.T) {
	admin := apptest.New(t).SignedIn(account.Admin)
	admin.Put(ciAPI+"/settings", `{"policy":"cheapest"}`).Data()
	admin.Put(ciAPI+"/providers", `{"provider":"depot","daily_spend_cap":9}`).Data()
	stored := func() string { return admin.Get(ciAPI+"/settings").Body + admin.Get(ciAPI+"/providers").Body }
	before := stored()

	require.Equal(t, http.StatusBadRequest, admin.Post("/autopilot/ci/settings", "enabled=false;max_cores=4").Status)
	require.Equal(t, http.StatusBadRequest, admin.Post("/autopilot/ci/providers", "provider=depot&daily_spend_cap=5%").Status)
	require.Equal(t, http.StatusBadRequest, admin.Post("/autopilot/ci/providers", "provider=depot&daily_spend_cap=%FF").Status)
	asJSON := admin.With("Content-Type", "application/json")
	require.Equal(t, http.StatusBadRequest, asJSON.Post("/autopilot/ci/settings", `{"enabled":false}`).Status)
	require.Equal(t, before, stored())
}

func TestAnAddressWithNoOrganizationLeadsABrowserToOneThatNamesIt(t *testing.T) {
	server := apptest.New(t)
	admin := server.SignedIn(account.Admin)
	orgID := server.Caller(apptest.Org, account.Admin).Org.ID
	const address = "/autopilot/ci/settings?repository=acme%2Fapi"

	admin.Get(address).Page(http.StatusOK)
	for header, value := range map[string]string{"Sec-Fetch-Mode": "navigate", "Upgrade-Insecure-Requests": "1"} {
		named, err := url.Parse(admin.With(header, value).Get(address).Header.Get("Location"))
		require.NoError(t, err)
		require.Equal(t, url.Values{"org": {orgID}, "repository": {"acme/api"}}, named.Query())
		admin.With(header, value).Get(named.String()).Page(http.StatusOK)
	}
}

func TestADownloadIsOfTheOrganizationThatItNames(t *testing.T) {
	server := apptest.New(t)
	owner := server.Caller(apptest.Org, account.Owner)
	rival := server.Caller("Rival", account.Owner)
	_, err := server.Accounts.Operator.AddUser(t.Context(), account.NewUser{Email: owner.User.Email, Org: "Rival"}, "member")
	require.NoError(t, err)
	server.Key().Post(sandboxesAPI+"/events", map[string]any{"events": []lifeEvent{
		{"type": "started", "provider": "modal", "sandbox_id": "of-acme", "at": time.Now()},
	}}).Data()

	client := server.SignedIn(account.Owner)
	require.Equal(t, http.StatusSeeOther, client.Post("/switch", url.Values{"org_id": {rival.Org.ID}}).Status)
	const export = sandboxesAPI + "/autopilot/export.csv"
	require.NotContains(t, client.Get(export).Body, "of-acme")
	require.Contains(t, client.Get(export+"?org="+owner.Org.ID).Body, "of-acme")
	server.KeyIn("Rival").Get(export + "?org=" + owner.Org.ID).Refused(http.StatusForbidden)
}

// formWith returns the action and the hidden fields of the form that has a button.
func formWith(t *testing.T, client *apptest.Client, path, button string) (string, url.Values) {
	form := client.Get(path).Page(http.StatusOK).Find(`form:has(button:contains("` + button + `"))`).First()
	require.Equal(t, 1, form.Length(), button)
	values := url.Values{}
	for _, input := range form.Find("input[type=hidden]").EachIter() {
		values.Add(input.AttrOr("name", ""), input.AttrOr("value", ""))
	}
	return form.AttrOr("action", ""), values
}

func TestAnOlderPageCannotUndoWhatItNeverShowed(t *testing.T) {
	server := apptest.New(t)
	owner := server.SignedIn(account.Owner)
	member := server.Caller(apptest.Org, account.Member)
	setSecrets := func(secret string) {
		owner.Put(ciAPI+"/github", map[string]string{"secret": secret}).Data()
		owner.Put(sandboxesAPI+"/autopilot/feeds", map[string]string{"provider": "e2b", "secret": secret}).Data()
	}
	setSecrets("the first secret")

	stale := map[string]url.Values{}
	for button, path := range map[string]string{
		"Replace the secret": "/autopilot/ci/setup", "Turn the feed off": "/autopilot/sandboxes/setup", "Remove": "/settings/members",
	} {
		action, values := formWith(t, owner, path, button)
		stale[action] = values
	}
	addRunner, blank := formWith(t, owner, "/autopilot/ci/runners", "Save runner")

	setSecrets("the second secret")
	owner.Post("/settings/members/"+member.User.ID+"/role", url.Values{"role": {"owner"}})
	owner.Put(ciAPI+"/own-runners", `{"label":"pool","provider":"own","usd_per_minute":1,"os":"linux","arch":"x64","vcpus":4}`).Data()

	for action, values := range stale {
		require.Equal(t, http.StatusConflict, owner.Post(action, values).Status, action)
	}
	blank.Set("label", "Pool")
	blank.Set("usd_per_minute", "2")
	require.Contains(t, owner.Post(addRunner, blank).Page(http.StatusUnprocessableEntity).Text(), "already an own runner")
}

func TestAFormThatFailsAfterItsWriteDoesNotActAgain(t *testing.T) {
	server := apptest.New(t)
	owner := server.SignedIn(account.Owner)
	action, values := formWith(t, owner, "/settings/members", "Create invitation")
	values.Set("email", "new@acme.example")
	values.Set("role", "member")
	exec := func(statement string) {
		require.NoError(t, db.Exec(t.Context(), server.DB, "change an invitation", statement))
	}

	// A row that cannot be read makes the page fail, after the new invitation has been stored.
	owner.Post(action, url.Values{"email": {"old@acme.example"}, "role": {"member"}}).Page(http.StatusOK)
	exec(`UPDATE invitations SET expires_at = 'never'`)
	require.Equal(t, http.StatusInternalServerError, owner.Post(action, values).Status)
	exec(`DELETE FROM invitations WHERE expires_at = 'never'`)

	require.Contains(t, owner.Post(action, values).Page(http.StatusConflict).Text(), "may have been saved")
}

func TestAnUnlockedFormDoesNotWaitForTheOrganizationsOthers(t *testing.T) {
	server := apptest.New(t)
	owner := server.SignedIn(account.Owner)
	orgID := server.Caller(apptest.Org, account.Owner).Org.ID

	slowForm := idempotency.Request{Key: idempotency.NewKey("slow"), Lock: orgID, Timeout: 10 * time.Second}
	_, err := server.Requests.Do(t.Context(), slowForm, func(ctx context.Context) ([]byte, error) {
		require.Equal(t, http.StatusNotFound, owner.Post(alerts.TestPath, url.Values{"name": {"none"}}).Status)
		require.Equal(t, http.StatusUnprocessableEntity, owner.Post("/settings/account", url.Values{"password": {"short"}}).Status)
		require.Equal(t, http.StatusSeeOther, owner.Post("/switch", url.Values{"org_id": {orgID}}).Status)
		require.Equal(t, http.StatusSeeOther, owner.Post("/logout", nil).Status)
		return nil, ctx.Err()
	})
	require.NoError(t, err, "the slow form still had its turn")
}

func TestANumberInAnotherUnitIsRefused(t *testing.T) {
	admin := apptest.New(t).SignedIn(account.Admin)
	for typed, want := range map[string][2]int{
		"7%": {http.StatusUnprocessableEntity, http.StatusSeeOther},
		"$7": {http.StatusSeeOther, http.StatusUnprocessableEntity},
	} {
		require.Equal(t, want[0], admin.Post("/autopilot/ci/providers", url.Values{"provider": {"depot"}, "daily_spend_cap": {typed}}).Status, typed)
		require.Equal(t, want[1], admin.Post("/settings/prices/rate", url.Values{"provider": {"modal"}, "discount_percent": {typed}}).Status, typed)
	}
}
