package forms_test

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
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/connection"
	"autopilot/handlers"
	"autopilot/handlers/github"
	"autopilot/handlers/github/githubtest"
)

const (
	sandboxesAPI  = "/api/v1/tenant/sandboxes"
	ciAPI         = "/api/v1/tenant/ci"
	observerEmail = "observer@acme.example"
	hosted        = "ubuntu-24.04"
)

type fields = map[string]any

// site is a database with something for every form to act on, and the pages that its owner sees.
type site struct {
	router
	database   string
	pages      []*page
	formRoutes []string

	userID   string
	otherOrg string       // which the walker owns too, and has switched to since loading the pages
	cookie   *http.Cookie // the walker's sign-in
	observer *http.Cookie // another owner's
}

func newSite(t *testing.T) *site {
	source := dbtest.SQLitePath(t)
	server := apptest.Configured(t, dbtest.Open(t, source), handlers.Config{GitHubAPIURL: hub.APIURL})
	walker := server.Caller(apptest.Org, account.Owner)
	s := &site{router: router{echo: server.Echo}, userID: walker.User.ID, otherOrg: server.Caller("Rival", account.Owner).Org.ID}
	for _, route := range server.Echo.Routes() {
		if route.Method == http.MethodPost && !strings.HasPrefix(route.Path, "/api/") {
			s.formRoutes = append(s.formRoutes, route.Path)
		}
	}

	s.cookie = signIn(t, server, walker.User.Email)
	s.observer = signIn(t, server, addOwner(t, server, observerEmail, apptest.Org))
	addOwner(t, server, walker.User.Email, "Rival")
	client := server.Anonymous().With("Cookie", s.cookie.Name+"="+s.cookie.Value)

	s.pages = s.crawl(t, client, walker.Org.ID, append([]string{"/"}, seed(t, server, client)...)...)
	for _, address := range []string{"/login", invite(client, "newcomer@acme.example")} {
		p, _ := s.parse(t, address, server.Anonymous().Get(address).Body)
		s.pages = append(s.pages, p)
	}

	require.Equal(t, http.StatusSeeOther, client.Post("/switch", url.Values{"org_id": {s.otherOrg}}).Status)

	// A periodic task or a poll of GitHub that ran during the walk would change rows that no form did.
	server.Close()
	require.NoError(t, db.Exec(t.Context(), server.DB, "postpone the periodic tasks",
		`UPDATE tasks SET run_at = ? WHERE org_id = '' OR kind = ?`, db.UnixMillis(time.Now().Add(24*time.Hour)), connection.SyncTask))
	s.database = dbtest.SQLitePath(t)
	require.NoError(t, db.Backup(t.Context(), source, s.database))
	return s
}

func addOwner(t *testing.T, server *apptest.Server, email, org string) string {
	_, err := server.Accounts.Operator.AddUser(t.Context(), account.NewUser{Email: email, Password: apptest.Password, Org: org}, "owner")
	require.NoError(t, err)
	return email
}

func signIn(t *testing.T, server *apptest.Server, email string) *http.Cookie {
	response := server.Anonymous().Post("/login", url.Values{"email": {email}, "password": {apptest.Password}})
	cookie, err := http.ParseSetCookie(response.Header.Get("Set-Cookie"))
	require.NoError(t, err)
	return cookie
}

// invite returns the path of a new invitation's link.
func invite(owner *apptest.Client, email string) string {
	page := owner.Post("/settings/members", url.Values{"email": {email}, "role": {"member"}}).Page(http.StatusOK)
	_, token, _ := strings.Cut(page.Find("[data-snippet] code").Text(), "/invitations/")
	return "/invitations/" + token
}

// seed adds what makes each form appear. It returns the addresses that only a search leads to.
func seed(t *testing.T, server *apptest.Server, owner *apptest.Client) []string {
	key := server.Key()
	server.Caller(apptest.Org, account.Member)
	invite(owner, "invited@acme.example")
	seedSandboxes(owner, key)
	seedCI(t, owner, key)
	seedGitHub(t, server)
	owner.Put("/api/v1/tenant/alerts/destinations", fields{"name": "Pager", "kind": "webhook", "url": receiverURL}).Data()
	owner.Put("/api/v1/tenant/budgets", fields{"name": "Everything", "product": "all", "period": "month", "limit_usd": 500}).Data()
	owner.Post("/api/v1/tenant/bills", "provider,month,amount_usd\ndaytona,2026-01,12.50\n").Data()
	const workflow = "?repository=acme/api&workflow_path=ci.yml"
	return []string{
		"/autopilot/sandboxes/history?state=voided",
		"/autopilot/billing?product=ci",
		"/autopilot/billing/bills",
		"/autopilot/ci/settings" + workflow,
		"/autopilot/ci/opportunities/pull-request" + workflow + "&action=acme/autopilot@main&api_url=https://autopilot.example.com",
	}
}

func seedSandboxes(owner, key *apptest.Client) {
	started := time.Now().Add(-time.Hour)
	var events []fields
	for id, provider := range map[string]string{"running": "modal", "ended": "modal", "voided": "modal", "unpriced": "homegrown"} {
		events = append(events, fields{
			"type": "started", "provider": provider, "sandbox_id": id, "at": started, "size_class": "md", "metadata": fields{"customer": "globex"},
		})
	}
	key.Post(sandboxesAPI+"/events", fields{"events": events}).Data()

	owner.Post(sandboxesAPI+"/autopilot/end", fields{"provider": "modal", "sandbox_id": "ended", "at": started.Add(time.Minute)}).Data()
	owner.Post(sandboxesAPI+"/autopilot/void", fields{"provider": "modal", "sandbox_id": "voided"}).Data()
	owner.Put(sandboxesAPI+"/autopilot/rates", fields{"provider": "vercel", "discount_percent": 20}).Data()
	owner.Put(sandboxesAPI+"/autopilot/feeds", fields{"provider": "e2b", "secret": "the feed's secret"}).Data()
}

func seedCI(t *testing.T, owner, key *apptest.Client) {
	const secret = "the webhook's secret"
	owner.Put(ciAPI+"/autopilot/github", fields{"secret": secret}).Data()
	owner.Put(ciAPI+"/autopilot/providers", fields{"provider": "ubicloud", "connected": true}).Data()
	owner.Put(ciAPI+"/autopilot/own-runners", fields{
		"label": "pool", "provider": "self-hosted", "usd_per_minute": 0.002, "os": "linux", "arch": "x64", "vcpus": 4,
	}).Data()
	owner.Post(ciAPI+"/autopilot/suggestions", fields{"provider": "Homegrown Runners"}).Data()

	key.Post(ciAPI+"/route", fields{
		"repository": "acme/api", "workflow_path": "ci.yml", "workflow": "CI", "run_id": 1, "run_attempt": 1,
		"default": hosted, "jobs": fields{"api": hosted, "web": hosted},
	}).Data()

	// Neither name says which key it belongs to, so the jobs are offered for assigning.
	run := citest.Run{Repository: "acme/api", Workflow: "CI", ID: 1, Attempt: 1}
	at := time.Now().Truncate(time.Second)
	webhook := "/api/v1/webhooks/github/" + key.Get("/api/v1/tenant").Data()["id"].(string)
	for i, name := range []string{"Server tests", "Browser tests", "Docs"} {
		delivery := citest.Job{
			Run: run, JobID: int64(i + 1), Name: name, Labels: []string{"ubicloud-standard-2-ubuntu-2404"}, Conclusion: "success",
			Created: at, Started: at, Completed: at.Add(time.Second),
		}.Event("completed")
		signed := key.With("X-GitHub-Event", delivery.Event).With("X-Hub-Signature-256", github.Sign(secret, delivery.Body))
		require.Equal(t, http.StatusOK, signed.Post(webhook, string(delivery.Body)).Status)
	}

	workflow := func(more fields) fields {
		more["repository"] = "acme/api"
		more["workflow_path"] = "ci.yml"
		return more
	}
	owner.Put(ciAPI+"/autopilot/assignments", workflow(fields{"job": "Docs", "key": ""})).Data()
	owner.Put(ciAPI+"/autopilot/pins", workflow(fields{"job": "api"})).Data()
	owner.Put(ciAPI+"/autopilot/settings", workflow(fields{"policy": "cheapest", "paused_until": at.Add(time.Hour).Truncate(time.Minute)})).Data()
}

// seedGitHub connects by token, and leaves an App waiting to be installed.
func seedGitHub(t *testing.T, server *apptest.Server) {
	ctx := t.Context()
	service := server.CI.Connection
	owner := server.Caller(apptest.Org, account.Owner)
	require.NoError(t, service.ConnectToken(ctx, owner, connection.TokenInput{Owner: "acme", Token: hubToken}))

	plan, err := service.BeginApp(ctx, owner, connection.AppInput{Owner: "acme", Access: connection.ReadAccess})
	require.NoError(t, err)
	_, err = service.FinishApp(ctx, owner, plan.State, connection.Secret(hub.CreateApp(githubtest.Manifest{}).Code))
	require.NoError(t, err)

	require.Eventually(t, func() bool {
		status, err := service.Status(ctx, owner)
		return err == nil && status.Import.State == connection.Done
	}, time.Minute, 10*time.Millisecond, "the import never finished")
}
