package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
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
	server.Key().Post(sandboxesAPI+"/events", `{"events":[{"type":"started","provider":"modal","sandbox_id":"of-acme"}]}`).Data()

	client := server.SignedIn(account.Owner)
	require.Equal(t, http.StatusSeeOther, client.Post("/switch", url.Values{"org_id": {rival.Org.ID}}).Status)
	const export = sandboxesAPI + "/autopilot/export.csv"
	require.NotContains(t, client.Get(export).Body, "of-acme")
	require.Contains(t, client.Get(export+"?org="+owner.Org.ID).Body, "of-acme")
	server.KeyIn("Rival").Get(export + "?org=" + owner.Org.ID).Refused(http.StatusForbidden)
}
