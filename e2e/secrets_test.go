package e2e

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
	"autopilot/handlers/feeds/feedstest"
	"autopilot/handlers/github/githubtest"
)

const (
	secretKey     = "q0Zb1v7mXk2+Jr8sT4nWc9LdYh3/PfAe6GuRiO5xMwE="
	nextSecretKey = "9f2c41d07be86a35c1f4d92e70ab5836e4d1c7f0a29b6358d0e7f1a4c3b29685"

	connectionAPI = ciPath + "/autopilot/github/connection"
)

// requireInNoFile searches a SQLite database, and its log and whatever else is beside it.
func requireInNoFile(t *testing.T, database string, secrets ...string) {
	t.Helper()
	files, err := filepath.Glob(database + "*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		contents, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, secret := range secrets {
			require.False(t, bytes.Contains(contents, []byte(secret)), "%s holds %q", filepath.Base(file), secret)
		}
	}
}

func refusalToServe(t *testing.T, installation *harness.Installation, args ...string) string {
	t.Helper()
	_, err := installation.Try("", append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...)
	require.Error(t, err)
	return err.Error()
}

func TestTheSecretsOfRelease01AreEncryptedAndKeepWorking(t *testing.T) {
	t.Parallel()
	database, key := copyOfFixture(t, fixtures+"/v0.1.sqlite")
	installation := harness.InstallOn(t, database)
	plain := installation.Serve()
	owner := plain.SignedIn(apptest.Email(apptest.Org, account.Owner))

	reader, err := db.Open(t.Context(), database)
	require.NoError(t, err)
	cookieSecret, err := db.Get[string](t.Context(), reader, "read the cookie secret", `SELECT value FROM secrets`)
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	plain.Kill() // This leaves its log behind.

	server := installation.Serve("--secret-key", secretKey)
	requireInNoFile(t, database, fixtureSecret, cookieSecret, secretKey)
	owner.At(server.URL).Get("/api/v1/tenant").Data()
	requireFixtureFigures(t, server, key)
}

// secretsInUse is an organization that has a secret of each kind that the API can set.
type secretsInUse struct {
	t        *testing.T
	hub      *githubtest.Server
	owner    *apptest.Client
	receiver alertReceiver
	token    string
	feedPath string
}

func setUpSecrets(t *testing.T, server *harness.Server) secretsInUse {
	owner := server.SignedIn(apptest.Email(apptest.Org, account.Owner))
	s := secretsInUse{t: t, hub: server.GitHub, owner: owner, token: server.GitHub.NewToken(githubtest.Grant{})}
	s.hub.AddRepository(githubtest.Repository{Name: "acme/api"})
	s.receiver = addReceiver(t, owner, "On call", "budget.exceeded")
	owner.Put(connectionAPI, map[string]string{"owner": "acme", "token": s.token}).Data()
	owner.Put(ciPath+"/autopilot/github", map[string]any{"secret": fixtureSecret}).Data()
	feed := owner.Put(sandboxesAPI+"/autopilot/feeds", map[string]string{"provider": "e2b", "secret": feedstest.Secret})
	s.feedPath = strings.TrimPrefix(feed.Data()["webhook_url"].(string), server.URL)
	return s
}

func (s secretsInUse) texts() []string {
	return []string{s.token, s.receiver.secret, "hidden-token", fixtureSecret, feedstest.Secret}
}

// requireWorking has a server use each secret. The sign-in, which is older than the server, uses the cookie secret.
func (s secretsInUse) requireWorking(server *harness.Server) {
	s.t.Helper()
	owner := s.owner.At(server.URL)
	deliverFixtureJob(s.t, owner)
	deliverToFeed(s.t, "e2b", server.URL+s.feedPath, `{}`)
	require.Equal(s.t, true, owner.Get(connectionAPI).Data()["connected"])

	var sent sync.WaitGroup
	sent.Go(func() { owner.Post(alertsAPI+"/destinations/test", `{"name":"On call"}`) })
	s.receiver.next().answer <- http.StatusOK
	sent.Wait()
}

func TestSecretsSurviveEncryptionRotationBackupAndCopy(t *testing.T) {
	t.Parallel()
	database := dbtest.SQLitePath(t)
	installation := harness.InstallOn(t, database)
	email := installation.AddUser(account.Owner)
	server := installation.Serve(allowPrivate)
	secrets := setUpSecrets(t, server)
	server.Kill()

	server = installation.Serve(allowPrivate, "--secret-key", secretKey)
	secrets.requireWorking(server)
	requireInNoFile(t, database, secrets.texts()...)
	require.NoError(t, server.Stop())

	require.Contains(t, refusalToServe(t, installation), "encrypted, and no key was given: give it with --secret-key")
	wrong := refusalToServe(t, installation, "--secret-key", nextSecretKey)
	require.Contains(t, wrong, "under another key")
	require.NotContains(t, wrong, nextSecretKey)

	// None of these commands has the key.
	backup := dbtest.SQLitePath(t)
	installation.AddUser(account.Member)
	installation.NewKey(email)
	installation.Run("prices", "import", testdata("prices.json"))
	installation.Run("bills", "import", harness.Root("handlers/billfile/testdata/github-legacy.csv"), "--org", apptest.Org)
	installation.Run("backup", backup)
	requireInNoFile(t, backup, secrets.texts()...)

	installation.Env = []string{"AUTOPILOT_DB=" + backup, "AUTOPILOT_SECRET_KEY=" + nextSecretKey}
	server = installation.Serve(allowPrivate, "--fallback-secret-key", secretKey)
	require.NoError(t, server.Stop())
	require.Contains(t, refusalToServe(t, installation, "--secret-key", secretKey), "under another key")
	secrets.requireWorking(installation.Serve(allowPrivate))

	t.Run("copy", func(t *testing.T) {
		target := dbtest.PostgresURL(t)
		moved := harness.InstallOn(t, database)
		moved.Run("copy", "--to", target)
		secrets.t, secrets.receiver.t, secrets.owner = t, t, secrets.owner.For(t)
		secrets.requireWorking(moved.Serve(allowPrivate, "--db", target, "--secret-key", secretKey))
	})
}

func TestServersChangeKeysOneAtATimeWithoutAnOutage(t *testing.T) {
	t.Parallel()
	dbtest.EachTarget(t, func(t *testing.T, database string) {
		installation := harness.InstallOn(t, database)
		installation.AddUser(account.Owner)
		unprepared := installation.Serve(allowPrivate, "--secret-key", secretKey)
		prepared := installation.Serve(allowPrivate, "--secret-key", secretKey, "--fallback-secret-key", nextSecretKey)
		secrets := setUpSecrets(t, unprepared)

		changed := installation.Serve(allowPrivate, "--secret-key", nextSecretKey, "--fallback-secret-key", secretKey)
		secrets.requireWorking(changed)
		secrets.requireWorking(prepared)
		secrets.owner.At(prepared.URL).Get("/readyz").Data()

		// The server that lacks the new key says so, goes on metering, and stores no secret under the old one.
		secrets.owner.Get("/readyz").Refused(http.StatusServiceUnavailable)
		client := unprepared.WithKey(installation.NewKey(apptest.Email(apptest.Org, account.Owner)))
		require.Equal(t, eventsPerBatch, sendEvents(client, numberedBatch(0)))
		require.Len(t, routeMD(client, "modal", "daytona").Order, 2)
		vercel := map[string]string{"provider": "vercel", "secret": "a secret for Vercel"}
		require.Contains(t, secrets.owner.Put(sandboxesAPI+"/autopilot/feeds", vercel).Refused(http.StatusServiceUnavailable), "--secret-key")

		secrets.owner.At(prepared.URL).Put(sandboxesAPI+"/autopilot/feeds", vercel).Data()
		secrets.requireWorking(installation.Serve(allowPrivate, "--secret-key", nextSecretKey))
	})
}

func TestAWeakKeyIsRefusedBeforeAnyWorkAndNotShown(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	installation.Env = []string{"AUTOPILOT_SECRET_KEY=hunter2"}
	refusal := refusalToServe(t, installation)
	require.Contains(t, refusal, "--secret-key is too weak")
	require.NotContains(t, refusal, "hunter2")
	require.NoFileExists(t, installation.Dir+"/autopilot.db")
}

func TestAfterALostKeyOnlyTheSecretsAreGone(t *testing.T) {
	t.Parallel()
	dbtest.EachTarget(t, func(t *testing.T, database string) {
		installation := harness.InstallOn(t, database)
		email := installation.AddUser(account.Owner)
		key := installation.NewKey(email)
		server := installation.Serve(allowPrivate, "--secret-key", secretKey)
		secrets := setUpSecrets(t, server)
		sendEvents(server.WithKey(key), numberedBatch(0))
		deliverFixtureJob(t, secrets.owner)
		require.NoError(t, server.Stop())

		require.Contains(t, installation.Run("secrets", "forget", "--yes", "--secret-key", secretKey), "none to remove")
		installation.Env = append(installation.Env, "AUTOPILOT_YES=true")
		listed := installation.Run("secrets", "forget")
		require.Regexp(t, `^No key was given.*AUTOPILOT_SECRET_KEY`, listed)
		for _, loss := range []string{"cookie secret", "Acme: the connection to GitHub", "GitHub's webhook", "feed from e2b", `"On call"`} {
			require.Equal(t, 1, strings.Count(listed, loss), loss)
		}
		require.Contains(t, refusalToServe(t, installation, "--secret-key", nextSecretKey), "autopilot secrets forget")

		require.Contains(t, installation.Run("secrets", "forget", "--yes"), "These were removed. Start the server with a key. Everyone must sign in")
		server = installation.Serve(allowPrivate, "--secret-key", nextSecretKey)
		client := server.WithKey(key)
		requireBatches(t, client, database, 1)
		require.Contains(t, client.Get(ciPath+"/autopilot/report"+batchPeriod).Body, `"jobs":1`)
		secrets.owner.At(server.URL).Get("/api/v1/tenant").Refused(http.StatusUnauthorized)
		require.Equal(t, false, server.SignedIn(email).Get(connectionAPI).Data()["connected"])
		log := server.SignedIn(email).Get("/api/v1/tenant/audit?who=Command+line&search=unreadable+secret+removed")
		require.Len(t, log.Data()["entries"], strings.Count(listed, "\n  "))
		require.Contains(t, log.Body, "The cookie secret")
		setUpSecrets(t, server).requireWorking(server)
	})
}
