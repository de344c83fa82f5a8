package e2e

import (
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/e2e/harness"
	"autopilot/handlers/github"
)

// Once a version is released its fixture must never be written again: add one under a new name.
var writeFixture = flag.String("write-fixture", "", "first write testdata/databases/`NAME`.sqlite with this version")

const (
	fixtures      = "testdata/databases"
	fixtureSecret = "the fixture's webhook secret"
	cheapRunner   = "ubicloud-standard-2-ubuntu-2404"
)

// This test is not parallel, because -write-fixture changes files that other tests read.
func TestFixtureDatabasesOpenWithTheirFigures(t *testing.T) {
	if *writeFixture != "" {
		saveFixture(t, filepath.Join(fixtures, *writeFixture))
	}
	files, err := filepath.Glob(filepath.Join(fixtures, "*.sqlite"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			database, key := copyOfFixture(t, file)
			require.Equal(t, schemaOf(t, dbtest.SQLite(t)), schemaOf(t, dbtest.Open(t, database)),
				"A migration was edited. Add a new one or, if this version is unreleased, run: go test ./e2e -run Fixture -write-fixture NAME")
			requireFixtureFigures(t, harness.InstallOn(t, database).Serve(), key)
		})
	}
}

func copyOfFixture(t *testing.T, file string) (database, key string) {
	t.Helper()
	contents, err := os.ReadFile(file)
	require.NoError(t, err)
	secret, err := os.ReadFile(strings.TrimSuffix(file, ".sqlite") + ".txt")
	require.NoError(t, err)
	database = dbtest.SQLitePath(t)
	require.NoError(t, os.WriteFile(database, contents, 0o600))
	return database, string(secret)
}

// schemaOf lists the columns of every table and index.
func schemaOf(t *testing.T, database *db.DB) []string {
	columns, err := db.Select[string](t.Context(), database, "list columns", `
		SELECT s.name || ' ' || c.name || ' ' || c.type FROM sqlite_schema s, pragma_table_info(s.name) c
		UNION SELECT s.name || ' ' || c.seqno || ' ' || COALESCE(c.name, '') FROM sqlite_schema s, pragma_index_info(s.name) c ORDER BY 1`)
	require.NoError(t, err)
	return columns
}

// saveFixture writes a database and, beside it, its API key.
func saveFixture(t *testing.T, name string) {
	source := dbtest.SQLitePath(t)
	now := firstBatchAt.Add(12 * time.Hour)
	s := apptest.At(t, dbtest.Open(t, source), now)
	owner := s.SignedIn(account.Owner)
	key := s.Key()
	s.Caller(apptest.Org, account.Member)
	sendEvents(s.KeyIn("Rival"), numberedBatch(1))

	owner.Put(sandboxesAPI+"/autopilot/settings", `{"enabled":true}`).Data()
	owner.Put(sandboxesAPI+"/autopilot/rates", `{"provider":"vercel","discount_percent":20}`).Data()
	decision := routeMD(key, "modal", "daytona")
	sendEvents(key, append(numberedBatch(0),
		map[string]any{
			"type": "started", "provider": "daytona", "sandbox_id": "routed", "at": now, "size_class": "md", "decision_id": decision.ID,
		},
		map[string]any{"type": "stopped", "provider": "daytona", "sandbox_id": "routed", "at": now.Add(10 * time.Minute)},
		map[string]any{"type": "stopped", "provider": "daytona", "sandbox_id": "early", "at": now}))

	owner.Put(ciPath+"/autopilot/github", map[string]any{"secret": fixtureSecret}).Data()
	owner.Put(ciPath+"/autopilot/settings", `{"repository":"acme/api","policy":"cheapest"}`).Data()
	owner.Put(ciPath+"/autopilot/providers", `{"provider":"ubicloud","connected":true}`).Data()
	key.Post(ciPath+"/route", ciRequest(1)).Data()
	s.SetNow(now.Add(time.Hour))
	deliverFixtureJob(t, key)

	require.NoError(t, os.MkdirAll(fixtures, 0o755))
	require.NoError(t, os.RemoveAll(name+".sqlite"))
	require.NoError(t, db.Backup(t.Context(), source, name+".sqlite"))
	require.NoError(t, os.WriteFile(name+".txt", []byte(key.Header.Get("X-API-Key")), 0o600))
}

func ciRequest(runID int) map[string]any {
	return map[string]any{
		"repository": "acme/api", "workflow_path": "ci.yml", "workflow": "CI", "run_id": runID, "run_attempt": 1,
		"default": "ubuntu-24.04", "jobs": map[string]string{"test": "ubuntu-24.04"},
	}
}

// deliverFixtureJob reports that the routed job ran for four minutes.
func deliverFixtureJob(t *testing.T, key *apptest.Client) {
	at := firstBatchAt.Add(12*time.Hour + time.Minute)
	delivery := citest.Job{
		Run:   citest.Run{Repository: "acme/api", Workflow: "CI", ID: 1, Attempt: 1},
		JobID: 1, Name: "test", Labels: []string{cheapRunner}, Conclusion: "success", Created: at, Started: at, Completed: at.Add(4 * time.Minute),
	}.Event("completed")
	github := key.With("X-GitHub-Event", delivery.Event).With("X-Hub-Signature-256", github.Sign(fixtureSecret, delivery.Body))
	require.Equal(t, http.StatusOK, github.Post(webhookPath(key), string(delivery.Body)).Status)
}

func webhookPath(client *apptest.Client) string {
	return "/api/v1/webhooks/github/" + client.Get("/api/v1/tenant").Data()["id"].(string)
}

func requireFixtureFigures(t *testing.T, server *harness.Server, secret string) {
	key := server.WithKey(secret)
	server.SignedIn(apptest.Email(apptest.Org, account.Member)).Put(sandboxesAPI+"/autopilot/settings", `{}`).Refused(http.StatusForbidden)
	require.Equal(t, true, key.Get(sandboxesAPI + "/autopilot/settings").Data()["enabled"])
	require.Contains(t, key.Get(sandboxesAPI+"/autopilot/rates").Body, `"discount_percent":20`)

	require.Equal(t, sandboxTotals{Sandboxes: 21, Routed: 1, Cost: 21 * tenMinutesAtMD, Saved: pricing.USD(0.01206)}, totalsOf(key, batchPeriod))
	require.Equal(t, sandboxTotals{Sandboxes: 4, Cost: 4 * tenMinutesAtMD}, totalsOf(key, batchPeriod+"&tag_key=customer&tag_value=3"))
	require.Zero(t, sendEvents(key, numberedBatch(0)))
	sendEvents(key, []any{map[string]any{"type": "started", "provider": "daytona", "sandbox_id": "early", "at": firstBatchAt}})
	require.EqualValues(t, 22, totalsOf(key, batchPeriod+"&state=stopped").Sandboxes, "the stop was waiting for its start")

	var report struct{ Totals routing.Totals }
	key.Get(ciPath + "/autopilot/report" + batchPeriod).Into(&report)
	require.Equal(t, routing.Totals{Jobs: 1, Routed: 1, Cost: pricing.USD(4 * 0.00125), Saved: pricing.USD(4 * (0.006 - 0.00125))}, report.Totals)
	require.Contains(t, key.Get(ciPath+"/autopilot/decisions"+batchPeriod).Body, cheapRunner)
	require.Subset(t, key.Get(ciPath + "/autopilot/settings?repository=acme/api").Data()["own"], map[string]any{"policy": "cheapest"})
	deliverFixtureJob(t, key)
	key.Get(ciPath + "/autopilot/report" + batchPeriod).Into(&report)
	require.EqualValues(t, 1, report.Totals.Jobs, "a delivery that comes again counts once")
}
