package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/handlers/api"
	"autopilot/handlers/feeds/feedstest"
	"autopilot/handlers/github/githubtest"
)

// unaudited are the routes that take a body and leave no entry, because they change no setting and correct nothing.
var unaudited = []string{
	"POST /sandboxes/route", "POST /sandboxes/events", "POST /ci/route",
	"POST /sandboxes/autopilot/simulate", "POST /ci/autopilot/preview", "POST /statements/preview", "POST /budgets/preview", "POST /config/diff",
	"POST /alerts/destinations/test", "POST /ci/autopilot/github/connection/retry",
}

// auditedCall is a call to the API, and how the one entry that it leaves starts.
type auditedCall struct {
	route, query string
	body         any
	want         string
}

func auditedCalls(token, hookURL string) []auditedCall {
	const sandboxes, ci = " /sandboxes/autopilot/", " /ci/autopilot/"
	job := fields{"repository": "acme/api", "workflow_path": "ci.yml", "job": "test"}
	const atJob = "repository=acme/api&workflow_path=ci.yml&job=test"
	return []auditedCall{
		{"PUT" + sandboxes + "settings", "", fields{"enabled": true}, "Routing [] Enabled: Off → On"},
		{"PUT" + sandboxes + "rates", "", fields{"provider": "modal", "discount_percent": 10}, "Rate for Modal [Added] Discount: None → 10%"},
		{"POST" + sandboxes + "reprice", "", fields{"provider": "modal", "reprice_since": "2026-11-01"}, "Rate for Modal [Repriced] Repriced since: → Nov 1, 2026"},
		{"DELETE" + sandboxes + "rates", "provider=modal", nil, "Rate for Modal [Removed]"},
		{"POST" + sandboxes + "reprice", "", fields{"provider": "daytona", "reprice_only": "unpriced"}, "Rate for Daytona [Repriced] Repriced: → Unpriced runs"},
		{"PUT" + sandboxes + "feeds", "", fields{"provider": "e2b", "secret": feedstest.Secret}, "Feed from E2B [] Secret: → Set"},
		{"DELETE" + sandboxes + "feeds", "provider=e2b", nil, "Feed from E2B [] Secret: Set →"},
		{"POST" + sandboxes + "end", "", sandboxA.with("at", "2026-10-05 13:00"), "Sandbox a on E2B [Ended] Ended by an admin: → Oct 5, 2026, 13:00"},
		{"POST" + sandboxes + "reopen", "", sandboxA.with("run", 1), "Sandbox a on E2B [Reopened]"},
		{"POST" + sandboxes + "void", "", sandboxA, "Sandbox a on E2B [Voided]"},
		{"POST" + sandboxes + "restore", "", sandboxA, "Sandbox a on E2B [Restored]"},

		{"PUT" + ci + "settings", "", fields{"max_cores": 8}, "Organization's CI settings [] Maximum vCPUs: Default → 8"},
		{"PUT" + ci + "pins", "", job, "acme/api › ci.yml [] Job test: Not pinned → Pinned"},
		{"DELETE" + ci + "pins", atJob, nil, "acme/api › ci.yml [] Job test: Pinned"},
		{"PUT" + ci + "assignments", "", job.with("key", "unit"), "acme/api › ci.yml [] Key of test: Not assigned → unit"},
		{"DELETE" + ci + "assignments", atJob, nil, "acme/api › ci.yml [] Key of test: unit → Not assigned"},
		{"PUT" + ci + "labels", "", fields{"labels": []fields{{"label": "ubicloud", "enabled": false}}}, "Organization's CI settings [] Runner ubicloud: Default → Blocked"},
		{"DELETE" + ci + "labels", "label=ubicloud", nil, "Organization's CI settings [] Runner ubicloud: Blocked → Default"},
		{"PUT" + ci + "own-runners", "", fields{"label": "ubuntu-latest", "usd_per_minute": 0.004}, "Runner ubuntu-latest [Added]"},
		{"DELETE" + ci + "own-runners", "label=ubuntu-latest", nil, "Runner ubuntu-latest [Removed]"},
		{"PUT" + ci + "providers", "", fields{"provider": "depot", "connected": true}, "Provider Depot [] Connected: Off → On"},
		{"POST" + ci + "suggestions", "", fields{"provider": "Cirrus", "note": "Cheap Macs"}, "Provider cirrus [Suggested] Suggested by: → owner@acme.example; Note: → Cheap Macs"},
		{"DELETE" + ci + "suggestions", "provider=cirrus", nil, "Provider cirrus [Dismissed]"},
		{"PUT" + ci + "github", "", fields{"secret": webhookSecret}, "GitHub webhook [] Secret: → A new one"},
		{"PUT" + ci + "github/connection", "", fields{"owner": "acme", "token": token}, "GitHub connection [Connected] Account: → acme; Method: → Token; Token: → A new one"},
		{"DELETE" + ci + "github/connection", "", nil, "GitHub connection [Disconnected]"},

		{"PUT /retention", "", fields{"days": 400}, "Retention [] Days to keep: No limit → 400"},
		{"PUT /budgets", "", fields{"name": "Company", "period": "month", "limit_usd": 5000}, "Company [Added]"},
		{"DELETE /budgets", "name=Company", nil, "Company [Removed]"},
		{"POST /config/apply", "", "version: 1\nbudgets: [{name: Team, period: day, limit_usd: 50}]\n", "Team [Added]"},
		{"PUT /alerts/destinations", "", fields{"name": "Ops", "kind": "webhook", "url": hookURL}, "Ops [Added]"},
		{"PUT /alerts/destinations", "", fields{"name": "Ops", "kind": "webhook", "url": hookURL + "2", "replace_secret": true}, "Ops [] URL: → Replaced; Secret: → Replaced"},
		{"DELETE /alerts/destinations", "name=Ops", nil, "Ops [Removed]"},
		{"POST /statements", "", fields{"month": "2026-10", "group_by": "customer", "markup_percent": 25},
			"Closing of October 2026 by customer [Closed] Statements: → 1; Total: → $4.97; Markup: → 25%"},
		{"POST /bills", "name=usage.csv", usageHeadings + usageRow,
			"Bill usage.csv [Imported] Providers: → GitHub-hosted; First day: → Nov 2, 2026; Last day: → Nov 2, 2026; Billed: → $0.05"},
		{"DELETE /bills/:id", "", nil, "Bill usage.csv [Removed]"},
	}
}

func TestEveryChangeByAPILeavesOneEntryWithItsAuthorAndNoSecret(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.NewKeyless(t, database)
		s.SetNow(noon)
		owner, writer, reader := s.SignedIn(account.Owner), s.Key(account.ScopeSettingsWrite), s.Key(account.ScopeAuditRead)
		start := started("e2b", "a", time.Date(2026, time.October, 5, 12, 0, 0, 0, time.UTC)).with("metadata", fields{"customer": "acme"})
		team{s.Server, t, s.Key()}.record(start)

		token := s.GitHub.NewToken(githubtest.Grant{})
		secrets := []string{token, feedstest.Secret, webhookSecret, "hidden-path", writer.Header.Get("X-API-Key")}
		covered := slices.Clone(unaudited)
		var lastID string
		for i, call := range auditedCalls(token, s.URL+"/hidden-path") {
			now := noon.Add(time.Duration(i+1) * time.Second)
			s.SetNow(now)
			client, author := writer, "owner@acme.example, with key Test ("
			if call.route == "POST /ci/autopilot/suggestions" {
				client, author = owner, "owner@acme.example"
			}
			method, path, _ := strings.Cut(strings.Replace(call.route, ":id", lastID, 1), " ")
			answer := client.Do(method, api.TenantPath+path+"?"+call.query, call.body).Data()
			lastID, _ = answer["id"].(string)
			if secret, isNew := answer["secret"].(string); isNew {
				secrets = append(secrets, secret)
			}

			covered = append(covered, call.route)
			entries := readAudit(reader, "from="+now.Format(time.RFC3339)).Entries
			if assert.Len(t, entries, 1, call.route) {
				assert.True(t, strings.HasPrefix(entries[0].String(), call.want), "%s: %s", call.route, entries[0])
				assert.True(t, strings.HasPrefix(entries[0].By, author), "%s: %s", call.route, entries[0].By)
			}
		}

		export := reader.Get(auditExportPath).Body
		for _, secret := range secrets {
			assert.NotContains(t, export, secret)
		}
		for _, route := range s.Echo.Routes() {
			path, isTenants := strings.CutPrefix(route.Path, api.TenantPath)
			if isTenants && route.Method != http.MethodGet && route.Method != echo.RouteNotFound {
				assert.True(t, slices.Contains(covered, route.Method+" "+path), "add %s %s to auditedCalls or to unaudited", route.Method, path)
			}
		}
	})
}

func TestAChangeThatCannotBeRecordedIsNotMade(t *testing.T) {
	m := newTeam(t)
	admin := m.admin()
	require.NoError(t, db.Exec(t.Context(), m.DB, "break the log",
		`CREATE TRIGGER refuse BEFORE INSERT ON changes BEGIN SELECT RAISE(ABORT, 'the log is broken'); END`))

	admin.Post(suggestionsPath, fields{"provider": "cirrus"}).Refused(http.StatusInternalServerError)
	require.Empty(t, admin.Get(suggestionsPath).Data()["suggestions"])
	_, err := m.Prices.Import(t.Context(), []byte(daytonaListPrice))
	require.ErrorContains(t, err, "the log is broken")
	imports, err := db.Get[int](t.Context(), m.DB, "count the imports", `SELECT COUNT(*) FROM price_imports`)
	require.NoError(t, err)
	require.Zero(t, imports)
}

const daytonaListPrice = `{"version":1,"sandbox_providers":[
	{"name":"daytona","display_name":"Daytona","usd_per_vcpu_hour":1,"usd_per_gib_hour":0,"billing_increment_ms":1000}]}`

func TestAnImportOfListPricesIsInEveryOrganizationsLog(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		readers := []*apptest.Client{m.Key(account.ScopeAuditRead), m.KeyIn("Rival", account.ScopeAuditRead)}
		_, err := m.Prices.Import(t.Context(), []byte(daytonaListPrice))
		require.NoError(t, err)

		for _, reader := range readers {
			entries := readAudit(reader, "area=list_prices").Entries
			require.Len(t, entries, 1)
			require.Equal(t, "Command line", entries[0].By)
			require.Equal(t, "List prices [Imported] Sandbox providers: → Daytona; Benchmarks: → Daytona", entries[0].String())
		}
	})
}
