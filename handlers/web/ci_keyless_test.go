package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/handlers/github/githubtest"
	"autopilot/views/citab"
)

func TestSetupRefusesASecondClaimUntilTheHolderDisconnects(t *testing.T) {
	holder := newConnecting(t, dbtest.SQLite(t), githubtest.Options{})
	holder.connectToken(githubtest.Grant{})
	rival := holder
	rival.Client = holder.server.SignedInTo("Rival", account.Admin)

	rival.connectToken(githubtest.Grant{Role: "member"})
	refused := rival.Post(citab.GitHubPath+"/token", url.Values{"owner": {"acme"}, "token": {rival.hub.NewToken(githubtest.Grant{})}})
	assert.Contains(t, refused.Page(http.StatusConflict).Text(), "already holds acme")

	rival.hub.Install(rival.pendingApp())
	assert.Contains(t, rival.Post(citab.GitHubPath+"/app/check", url.Values{}).Page(http.StatusConflict).Text(), "already holds acme")
	require.NotNil(t, rival.statusIn("Rival").PendingApp, "the App's key cannot be fetched again, so it is kept")

	require.NoError(t, holder.server.CI.Connection.Disconnect(t.Context(), holder.server.Caller(apptest.Org, account.Admin)))
	require.Equal(t, http.StatusSeeOther, rival.Post(citab.GitHubPath+"/app/check", url.Values{}).Status)
	org, _, err := rival.server.CI.Connection.Holder(t.Context(), 1000)
	require.NoError(t, err)
	assert.Equal(t, "Rival", org.Name)
}
