package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/connection"
	"autopilot/handlers"
	"autopilot/handlers/github/githubtest"
	"autopilot/views/citab"
)

// connecting is an admin, their server, and a GitHub that has one job.
type connecting struct {
	*apptest.Client
	t      *testing.T
	server *apptest.Server
	hub    *githubtest.Server
}

func newConnecting(t *testing.T, database *db.DB, options githubtest.Options) connecting {
	hub := githubtest.Start(t, options)
	hub.AddJobs(finishedJob("acme/api", 1))
	server := apptest.Configured(t, database, handlers.Config{GitHubAPIURL: hub.APIURL})
	return connecting{Client: server.SignedIn(account.Admin), t: t, server: server, hub: hub}
}

func finishedJob(repository string, id int64) citest.Job {
	at := time.Now().Add(-2 * time.Hour).Truncate(time.Second)
	return citest.Job{
		Run:   citest.Run{Repository: repository, Path: ".github/workflows/ci.yml", Workflow: "CI", ID: id, Attempt: 1},
		JobID: id, Name: "test", Labels: []string{"ubuntu-latest"}, Conclusion: "success",
		Created: at, Started: at, Completed: at.Add(time.Minute),
	}
}

// createApp presses our button and then GitHub's. It returns the App, and the address that GitHub sends the browser back to.
func (c connecting) createApp(fields url.Values) (*githubtest.App, string) {
	form := c.Post(citab.GitHubPath+"/app", fields).Page(http.StatusOK).Find("form")
	action, onGitHub := strings.CutPrefix(form.AttrOr("action", ""), c.hub.URL)
	require.True(c.t, onGitHub, action)

	confirmed := url.Values{"manifest": {form.Find("[name=manifest]").AttrOr("value", "")}, "confirmed": {"yes"}}
	response := apptest.NewClient(c.t, c.hub.URL).With("Content-Type", "application/x-www-form-urlencoded").Post(action, confirmed)
	require.Equal(c.t, http.StatusFound, response.Status, response.Body)
	apps := c.hub.Apps()
	return apps[len(apps)-1], c.local(response.Header.Get("Location"))
}

func (c connecting) pendingApp() *githubtest.App {
	app, back := c.createApp(url.Values{"owner": {"acme"}})
	require.Equal(c.t, c.hub.URL+"/apps/"+app.Slug+"/installations/new", c.Get(back).Header.Get("Location"))
	return app
}

func (c connecting) local(address string) string {
	return strings.TrimPrefix(address, c.server.URL)
}

func (c connecting) statusIn(org string) connection.Status {
	status, err := c.server.CI.Connection.Status(c.t.Context(), c.server.Caller(org, account.Admin))
	require.NoError(c.t, err)
	return status
}

func (c connecting) status() connection.Status {
	return c.statusIn(apptest.Org)
}

func (c connecting) waitFor(state connection.State) {
	c.t.Helper()
	require.Eventually(c.t, func() bool { return c.status().Import.State == state }, time.Minute, 5*time.Millisecond, "the import is not %s", state)
}

func (c connecting) connectToken(grant githubtest.Grant) string {
	token := c.hub.NewToken(grant)
	response := c.Post(citab.GitHubPath+"/token", url.Values{"owner": {"acme"}, "token": {token}})
	require.Equal(c.t, http.StatusSeeOther, response.Status, response.Body)
	return token
}

func (c connecting) deliver(app *githubtest.App, delivery citest.Delivery) int {
	status, err := app.Deliver(delivery)
	require.NoError(c.t, err)
	return status
}

func (c connecting) setup() *goquery.Document {
	return c.Get(citab.SetupPath).Page(http.StatusOK)
}

func (c connecting) text(address, selector string) string {
	return shown(c.Get(address).Page(http.StatusOK).Find(selector))
}

func TestAnAppIsCreatedInstalledAndImportedFrom(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		c := newConnecting(t, database, githubtest.Options{})
		app, back := c.createApp(url.Values{"owner": {" https://github.com/Acme/ "}})
		assert.False(t, app.Manifest.Public)
		assert.Equal(t, []string{"workflow_job", "workflow_run"}, app.Manifest.Events)
		assert.Equal(t, map[string]string{"metadata": "read", "actions": "read", "contents": "read", "organization_administration": "read"},
			app.Manifest.Permissions)

		require.Equal(t, http.StatusSeeOther, c.Get(back).Status)
		assert.Contains(t, c.text(citab.SetupPath, "#pending-app"), "is created, but not yet installed")

		id := c.hub.Install(app)
		c.Get(c.local(app.Manifest.SetupURL) + "?installation_id=1")
		c.waitFor(connection.Done)
		assert.Equal(t, id, c.status().App.InstallationID, "the id is GitHub's, and not the address's")
		assert.Nil(t, c.status().PendingApp)
		assert.Contains(t, c.text(citab.SetupPath, "#import"), "1 of 1 repository, and 1 job since")

		for _, page := range []string{citab.SetupPath, citab.SettingsPath, ciAPI + "/github/connection"} {
			assert.NotContains(t, c.Get(page).Body, app.WebhookSecret)
			assert.NotContains(t, c.Get(page).Body, "PRIVATE KEY")
		}
	})
}

func TestAPersonalAccountsAppCanAskForWriteAccess(t *testing.T) {
	c := newConnecting(t, dbtest.SQLite(t), githubtest.Options{Personal: true})
	app, back := c.createApp(url.Values{"owner": {" "}, "write": {"true"}})
	assert.Equal(t, map[string]string{"metadata": "read", "actions": "write", "contents": "write", "pull_requests": "write", "workflows": "write"},
		app.Manifest.Permissions)

	c.Get(back)
	c.hub.Install(app)
	c.Post(citab.GitHubPath+"/app/check", nil)
	c.waitFor(connection.Done)
	assert.Contains(t, c.text(citab.SetupPath, "#connection"), "write access")
}

func TestOnlyThePageThatLeadsToGitHubMayPostThere(t *testing.T) {
	c := newConnecting(t, dbtest.SQLite(t), githubtest.Options{})
	assert.Contains(t, c.Post(citab.GitHubPath+"/app", nil).Header.Get("Content-Security-Policy"), "form-action 'self' "+c.hub.URL+";")
	assert.Contains(t, c.Get(citab.SetupPath).Header.Get("Content-Security-Policy"), "form-action 'self';")
}

func TestAForgedInstallationConnectsNothing(t *testing.T) {
	c := newConnecting(t, dbtest.SQLite(t), githubtest.Options{})
	strangers := fmt.Sprintf("?setup_action=install&installation_id=%d", c.hub.Install(c.hub.CreateApp(githubtest.Manifest{})))
	installed := citab.GitHubPath + "/installed/" + c.server.Caller(apptest.Org, account.Admin).Org.ID

	assert.Equal(t, http.StatusConflict, c.Get(installed+strangers).Status)
	c.pendingApp()
	assert.Equal(t, http.StatusSeeOther, c.Get(installed+strangers).Status)
	assert.Contains(t, c.setup().Text(), "GitHub says that the App is not installed yet")
	assert.False(t, c.status().Connected)
	assert.Empty(t, c.hub.Calls("/access_tokens"))
}

func TestAStateServesOneAdminInOneOrganizationOnceForAnHour(t *testing.T) {
	c := newConnecting(t, dbtest.SQLite(t), githubtest.Options{})
	admin := c.server.Caller(apptest.Org, account.Admin)
	rival := c.server.Caller("Rival", account.Owner).Org.ID
	_, err := c.server.Accounts.Operator.AddUser(t.Context(), account.NewUser{Email: admin.User.Email, Password: apptest.Password, Org: "Rival"}, "admin")
	require.NoError(t, err)

	began := time.Now()
	c.server.SetNow(began)
	app, back := c.createApp(url.Values{"owner": {"acme"}})
	path, _, _ := strings.Cut(back, "?")
	refuses := func(why string, response apptest.Response) {
		assert.Contains(t, response.Page(http.StatusBadRequest).Text(), "Nothing was connected", why)
	}

	refuses("a forged state", c.Get(path+"?state=forged&code="+app.Code))
	refuses("no state", c.Get(path+"?code="+app.Code))
	refuses("another admin", c.server.SignedIn(account.Owner).Get(back))
	refuses("another organization", c.Get(strings.Replace(back, admin.Org.ID, rival, 1)+"&org="+rival))
	c.server.SetNow(began.Add(time.Hour))
	refuses("an hour later", c.Get(back))
	assert.Empty(t, c.hub.Calls("/conversions"))
	assert.Nil(t, c.status().PendingApp)

	c.server.SetNow(began.Add(59 * time.Minute))
	refuses("a forged code", c.Get(strings.Replace(back, app.Code, "forged", 1)))
	refuses("a code that is a path", c.Get(strings.Replace(back, app.Code, "..", 1)))
	repair := c.hub.Inject(githubtest.Fault{Status: http.StatusBadGateway})
	assert.Contains(t, c.Get(back).Page(http.StatusServiceUnavailable).Text(), "Reload this page")
	repair()
	require.Equal(t, http.StatusSeeOther, c.Get(back).Status)

	refuses("a second use", c.Get(strings.Replace(back, app.Code, c.hub.CreateApp(githubtest.Manifest{}).Code, 1)))
	assert.Equal(t, app.ID, c.status().PendingApp.ID)
}

func TestTheReturnFromGitHubKeepsToItsOrganizationAndTab(t *testing.T) {
	c := newConnecting(t, dbtest.SQLite(t), githubtest.Options{})
	admin := c.server.Caller(apptest.Org, account.Admin)
	rival := c.server.Caller("Rival", account.Owner).Org.ID
	_, err := c.server.Accounts.Operator.AddUser(t.Context(), account.NewUser{Email: admin.User.Email, Password: apptest.Password, Org: "Rival"}, "member")
	require.NoError(t, err)

	app, back := c.createApp(url.Values{"owner": {"acme"}})
	c.createApp(url.Values{"owner": {"acme"}}) // in another tab, which then switches
	c.Post("/switch", url.Values{"org_id": {rival}})

	follow := func(address string) string {
		return c.Get(c.Get(address).Header.Get("Location")).Header.Get("Location")
	}
	assert.Contains(t, follow(back), app.Slug)
	c.hub.Install(app)
	assert.Equal(t, citab.SetupPath+"?org="+admin.Org.ID, follow(c.local(app.Manifest.SetupURL)))
	assert.True(t, c.status().Connected)
	assert.False(t, c.statusIn("Rival").Connected)
}

func TestAnAppsDeliveriesHaveTheirOwnSecret(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		c := newConnecting(t, database, githubtest.Options{})
		plain := &githubtest.App{WebhookSecret: "the plain webhook's"}
		plain.Manifest.HookAttributes.URL = c.Put(ciAPI+"/github", map[string]string{"secret": plain.WebhookSecret}).Data()["webhook_url"].(string)

		app := c.pendingApp()
		c.hub.Install(app)
		impostor := &githubtest.App{Manifest: app.Manifest, WebhookSecret: plain.WebhookSecret}
		assert.Equal(t, http.StatusUnauthorized, c.deliver(impostor, c.hub.InstallationEvent(app, "created")))
		assert.False(t, c.status().Connected)

		assert.Equal(t, http.StatusOK, c.deliver(app, c.hub.InstallationEvent(app, "created")))
		c.waitFor(connection.Done)
		assert.Equal(t, apptest.Email(apptest.Org, account.Admin), c.status().ConnectedBy)

		assert.Equal(t, http.StatusOK, c.deliver(app, finishedJob("acme/api", 2).Event("completed")))
		assert.Contains(t, c.text(citab.SetupPath, "#connection"), "Its webhook last delivered at")
		assert.Nil(t, c.Get(ciAPI + "/github").Data()["last_delivery_at"], "the plain webhook has not been shown to work")
		assert.Equal(t, http.StatusOK, c.deliver(plain, finishedJob("acme/api", 3).Event("completed")))
		assert.EqualValues(t, 3, c.Get(ciAPI + "/report").Data()["totals"].(map[string]any)["jobs"])

		c.hub.Uninstall(app)
		c.deliver(app, c.hub.InstallationEvent(app, "deleted"))
		c.waitFor(connection.Failed)
		c.hub.Install(app)
		c.deliver(app, c.hub.InstallationEvent(app, "created"))
		c.waitFor(connection.Done)

		c.Post(citab.GitHubPath+"/disconnect", nil)
		assert.Equal(t, http.StatusUnauthorized, c.deliver(app, finishedJob("acme/api", 4).Event("completed")))
		assert.NotContains(t, c.setup().Text(), "refused")
	})
}

func TestAnAppThatIsNeverInstalledLeavesTheConnectionAlone(t *testing.T) {
	c := newConnecting(t, dbtest.SQLite(t), githubtest.Options{})
	c.connectToken(githubtest.Grant{})
	app := c.pendingApp()

	assert.Equal(t, http.StatusConflict, c.Post(citab.GitHubPath+"/app/discard", url.Values{"_shown.app": {"1"}}).Status)
	assert.Equal(t, http.StatusSeeOther, c.Post(citab.GitHubPath+"/app/discard", nil).Status)
	c.hub.Install(app)
	assert.Equal(t, http.StatusUnauthorized, c.deliver(app, c.hub.InstallationEvent(app, "created")))
	assert.Equal(t, connection.ByToken, c.status().Method)
}

func TestWithNoPublicAddressTheTokenLeadsAndAnAppHasNoWebhook(t *testing.T) {
	// Showing the pages calls no GitHub.
	admin := apptest.Configured(t, dbtest.SQLite(t), handlers.Config{GitHubAPIURL: "https://github.invalid/api/v3"}).SignedIn(account.Admin)
	page := admin.Get(citab.SetupPath).Page(http.StatusOK)
	assert.Contains(t, page.Text(), "This server has no public address")
	assert.Equal(t, []string{"With a token", "With a GitHub App"}, attributes(page.Find(`[aria-label^="With a"]`), "aria-label"))

	manifest := admin.Post(citab.GitHubPath+"/app", nil).Page(http.StatusOK).Find("[name=manifest]").AttrOr("value", "")
	assert.Contains(t, manifest, "redirect_url")
	assert.NotContains(t, manifest, "hook_attributes")
	assert.NotContains(t, manifest, "default_events")
}

func TestARefusedTokenIsNeverSentBack(t *testing.T) {
	c := newConnecting(t, dbtest.SQLite(t), githubtest.Options{})
	const token = "github_pat_revoked"

	response := c.Post(citab.GitHubPath+"/token", url.Values{"owner": {"Acme"}, "token": {token}})
	page := response.Page(http.StatusUnprocessableEntity)
	assert.Equal(t, []string{"token"}, attributes(page.Find(`[aria-invalid="true"]`), "name"))
	assert.Equal(t, "Acme", page.Find("#token-owner").AttrOr("value", ""))
	assert.NotContains(t, response.Body, token)

	for _, form := range []string{"/token", "/app"} {
		swapped := c.Post(citab.GitHubPath+form, url.Values{"owner": {token}, "token": {"acme"}})
		assert.Equal(t, http.StatusUnprocessableEntity, swapped.Status)
		assert.NotContains(t, swapped.Body, token)
	}
}

func TestPagesSayWhenTheImportLeavesFiguresPartial(t *testing.T) {
	c := newConnecting(t, dbtest.SQLite(t), githubtest.Options{})
	says := func(notice string) {
		t.Helper()
		for _, page := range []string{citab.OverviewPath, citab.HistoryPath, "/autopilot/overview"} {
			assert.Contains(t, c.text(page, "#import-notice"), notice, page)
		}
	}
	token := c.connectToken(githubtest.Grant{})
	c.waitFor(connection.Done)
	assert.Contains(t, c.setup().Text(), "Generate the secret", "a token can have a plain webhook beside it")
	assert.Empty(t, c.text(citab.OverviewPath, "#import-notice"))
	assert.Empty(t, c.text(citab.OverviewPath, "#estimated-jobs"))
	assert.NotContains(t, c.text(citab.ProvidersPath, "main"), "No reports of jobs")
	assert.Empty(t, c.setup().Find("#import[hx-get]").Nodes, "a finished import is not polled")

	c.hub.AddJobs(finishedJob("acme/web", 2))
	release := c.hub.Inject(githubtest.Fault{Path: "/web/", Hang: true})
	c.Post(citab.GitHubPath+"/retry", nil)
	require.Eventually(t, func() bool { return len(c.hub.Calls("/web/")) > 0 }, time.Minute, 5*time.Millisecond)
	says("still running, so CI figures are partial")
	assert.Len(t, c.setup().Find("#import[hx-get]").Nodes, 1)

	c.hub.Deny("web", http.StatusNotFound)
	release()
	c.waitFor(connection.Done)
	says("1 repository could not be read")
	assert.Contains(t, c.text(citab.SetupPath, "#skipped"), "acme/web")

	c.hub.AddRepository(githubtest.Repository{Name: "docs", Public: true})
	c.hub.SetGrant(token, githubtest.Grant{Scopes: []string{"public_repo"}})
	c.Post(citab.GitHubPath+"/retry", nil)
	require.Eventually(t, func() bool { return c.status().Import.IsMissingRepositories() }, time.Minute, 5*time.Millisecond)
	c.waitFor(connection.Done)
	says("GitHub hides repositories from the token")
	assert.Contains(t, c.text(citab.SetupPath, "#import"), "lacks the repo scope")

	c.hub.Revoke(token)
	c.Post(citab.GitHubPath+"/retry", nil)
	c.waitFor(connection.Failed)
	says("The connection to GitHub is broken")
	assert.Contains(t, c.text(citab.SetupPath, "#import"), "Create a new token")
	assert.Empty(t, c.server.SignedIn(account.Member).Get(citab.SetupPath).Page(http.StatusOK).Find("main form").Nodes)

	c.hub.Inject(githubtest.Fault{Path: "/actions/runs", SecondaryLimit: true, RetryAfter: 30 * time.Minute})
	c.connectToken(githubtest.Grant{})
	c.waitFor(connection.Waiting)
	says("waiting for GitHub")
	assert.Contains(t, c.text(citab.SetupPath, "#import"), "carries on by itself at "+c.status().Import.ResumeAt.UTC().Format("Jan 2, 2006, 15:04"))
}
