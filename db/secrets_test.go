package db_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"autopilot/db"
	"autopilot/db/accountstore"
	"autopilot/db/alertstore"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/db/feedstore"
	"autopilot/db/secretstore"
	"autopilot/domain"
	"autopilot/domain/alert"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/settings"
	"autopilot/domain/feed"
)

const keyText = "q0Zb1v7mXk2+Jr8sT4nWc9LdYh3/PfAe6GuRiO5xMwE="

func keyOf(t *testing.T, text string) *db.SecretKey {
	t.Helper()
	key, err := db.ParseSecretKey(text)
	require.NoError(t, err)
	return key
}

func mainKey(t *testing.T) db.SecretKeys {
	return db.SecretKeys{Main: keyOf(t, keyText)}
}

// saveSecrets puts the same text in every place where an organization has a secret.
func saveSecrets(t *testing.T, database *db.DB, orgID, secret string) {
	t.Helper()
	ctx := t.Context()
	app := connection.App{PrivateKey: connection.Secret(secret), WebhookSecret: connection.Secret(secret)}
	require.NoError(t, saveWebhook(t, database, orgID, secret))
	require.NoError(t, cistore.New(database).Connection.Update(ctx, orgID, func(tx connection.Tx) error {
		require.NoError(t, tx.SavePendingApp(ctx, connection.PendingApp{App: app}))
		return tx.SaveConnection(ctx, connection.Connection{Token: connection.Secret(secret), App: &app, ConnectedAt: time.Now()})
	}))
	require.NoError(t, feedstore.New(database).Update(ctx, feed.Key{OrgID: orgID, Provider: "e2b"}, func(tx feed.Tx) error {
		return tx.SaveSecret(ctx, secret)
	}))
	require.NoError(t, alertstore.New(database).Update(ctx, orgID, func(tx alert.Tx) error {
		return tx.SaveDestination(ctx, alert.Destination{ID: "1", Name: "On call", URL: secret, Secret: secret})
	}))
}

func saveWebhook(t *testing.T, database *db.DB, orgID, secret string) error {
	return cistore.New(database).Settings.Update(t.Context(), orgID, func(tx settings.Tx) error { return tx.SaveWebhookSecret(t.Context(), secret) })
}

func webhookOf(t *testing.T, database *db.DB, orgID string) settings.Webhook {
	t.Helper()
	webhook, _, err := cistore.New(database).Settings.Webhook(t.Context(), orgID)
	require.NoError(t, err)
	return webhook
}

func feedOf(t *testing.T, database *db.DB, orgID string) feed.Feed {
	t.Helper()
	stored, _, err := feedstore.New(database).Feed(t.Context(), feed.Key{OrgID: orgID, Provider: "e2b"})
	require.NoError(t, err)
	return stored
}

func requireSecrets(t *testing.T, database *db.DB, orgID, want string) {
	t.Helper()
	destinations, err := alertstore.New(database).Destinations(t.Context(), orgID)
	require.NoError(t, err)
	secrets := []string{webhookOf(t, database, orgID).Secret, feedOf(t, database, orgID).Secret, destinations[0].URL, destinations[0].Secret}
	require.NoError(t, cistore.New(database).Connection.View(t.Context(), orgID, func(r connection.Reader) error {
		c, _, err := r.Connection(t.Context())
		require.NoError(t, err)
		pending, _, err := r.PendingApp(t.Context())
		secrets = append(secrets, string(c.Token), string(c.App.PrivateKey), string(c.App.WebhookSecret), string(pending.PrivateKey))
		return err
	}))
	for i, secret := range secrets {
		require.Equal(t, want, secret, "secret %d", i)
	}
}

// filesHold reports whether a SQLite database or its log has some text anywhere.
func filesHold(t *testing.T, path, text string) (holds bool) {
	t.Helper()
	files, err := filepath.Glob(path + "*")
	require.NoError(t, err)
	for _, file := range files {
		// Closing a file drops every lock that this process has on it, which is harmless while no other process uses it.
		contents, err := os.ReadFile(file)
		require.NoError(t, err)
		holds = holds || bytes.Contains(contents, []byte(text))
	}
	return holds
}

func TestNoPlainSecretIsLeftInTheFiles(t *testing.T) {
	path := dbtest.SQLitePath(t)
	database := dbtest.Open(t, path)
	orgID := dbtest.Owner(t, database).Org.ID
	// A long secret takes pages of its own, which are free once it is replaced.
	saveSecrets(t, database, orgID, strings.Repeat("replaced-long-ago ", 1000))
	saveSecrets(t, database, orgID, "in-the-file")
	require.NoError(t, database.Checkpoint(t.Context()))
	saveSecrets(t, database, dbtest.Owner(t, database).Org.ID, "in-the-log")
	cookie, err := accountstore.New(database).CookieSecret(t.Context())
	require.NoError(t, err)
	secrets := []string{"replaced-long-ago", "in-the-file", "in-the-log", cookie}
	for _, secret := range secrets {
		require.True(t, filesHold(t, path, secret), secret)
	}

	require.NoError(t, database.UseSecretKeys(t.Context(), mainKey(t)))
	saveSecrets(t, database, dbtest.Owner(t, database).Org.ID, "saved-afterwards")
	for _, secret := range append(secrets, "saved-afterwards", keyText) {
		require.False(t, filesHold(t, path, secret), secret)
	}
	requireSecrets(t, database, orgID, "in-the-file")
}

func TestAScrubThatWasInterruptedIsDoneAtTheNextStart(t *testing.T) {
	path := dbtest.SQLitePath(t)
	database := dbtest.Open(t, path)
	require.NoError(t, database.UseSecretKeys(t.Context(), mainKey(t)))
	require.NoError(t, db.Exec(t.Context(), database, "leave a secret behind",
		`INSERT INTO secrets VALUES ('old', 'left-behind'); DELETE FROM secrets; UPDATE secret_encryption SET scrubbed = FALSE`))
	require.True(t, filesHold(t, path, "left-behind"))

	require.NoError(t, database.UseSecretKeys(t.Context(), mainKey(t)))
	require.False(t, filesHold(t, path, "left-behind"))
}

func TestEverySecretFollowsAChangeOfKey(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		secrets := map[string]string{}
		for _, secret := range []string{"plain", " é \"\\\n", "aes256gcm:0123456789abcdef:AAAA", "aes256gcm::", "null"} {
			orgID := dbtest.Owner(t, database).Org.ID
			secrets[orgID] = secret
			saveSecrets(t, database, orgID, secret)
		}

		first, second := keyOf(t, keyText), keyOf(t, keyText+"2")
		for _, keys := range []db.SecretKeys{{}, {Fallback: first}, {}, {Main: first}, {Fallback: first}, {Main: second, Fallback: first}, {Main: second}} {
			require.NoError(t, database.UseSecretKeys(t.Context(), keys))
			for orgID, secret := range secrets {
				requireSecrets(t, database, orgID, secret)
			}
		}
		require.ErrorIs(t, database.UseSecretKeys(t.Context(), db.SecretKeys{Main: first}), db.ErrSecretKeyWrong)
		require.ErrorIs(t, database.UseSecretKeys(t.Context(), db.SecretKeys{}), db.ErrSecretKeyMissing)

		losses, err := secretstore.Forget(t.Context(), database, db.SecretKeys{})
		require.NoError(t, err)
		require.Len(t, losses, 5*len(secrets))
		require.NoError(t, database.UseSecretKeys(t.Context(), db.SecretKeys{}))
	})
}

// A later release must open what this one stored, so this value is never to be changed.
func TestTheStoredFormatIsStable(t *testing.T) {
	database := dbtest.SQLite(t)
	require.NoError(t, database.UseSecretKeys(t.Context(), mainKey(t)))
	secret, err := db.FeedSecret.Open(database, "aes256gcm:fcccfd3576a52529:e2Ir9cs8bxRQkcFfpTodkKBH3aC4e7UEB3QKUmCwXsl7Pkzc", "org", "e2b")
	require.NoError(t, err)
	require.Equal(t, "a secret", secret)
}

func TestASecretSavedDuringAChangeOfKeyEndsUpUnderTheNewOne(t *testing.T) {
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		writer := dbtest.Open(t, target)
		var orgIDs []string
		for range 30 {
			orgIDs = append(orgIDs, dbtest.Owner(t, writer).Org.ID)
		}
		require.NoError(t, writer.UseSecretKeys(t.Context(), db.SecretKeys{Fallback: keyOf(t, keyText)}))

		keys := mainKey(t)
		starting := []*db.DB{dbtest.Open(t, target), dbtest.Open(t, target)}
		var group errgroup.Group
		for i, orgID := range orgIDs {
			group.Go(func() error { return saveWebhook(t, writer, orgID, "plain") })
			if i == 10 || i == 11 {
				group.Go(func() error { return starting[i-10].UseSecretKeys(t.Context(), keys) })
			}
		}
		require.NoError(t, group.Wait())

		encrypted, err := db.Get[int](t.Context(), writer, "count secrets", `SELECT COUNT(*) FROM ci_webhooks WHERE secret LIKE 'aes256gcm:%'`)
		require.NoError(t, err)
		require.Equal(t, len(orgIDs), encrypted)
	})
}

func TestASecretFromAnotherRowIsRefusedAndCanBeForgottenAlone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		ctx := t.Context()
		require.NoError(t, database.UseSecretKeys(ctx, mainKey(t)))
		intact, damaged := dbtest.Owner(t, database).Org.ID, dbtest.Owner(t, database).Org.ID
		saveSecrets(t, database, intact, "ours")
		saveSecrets(t, database, damaged, "theirs")
		require.NoError(t, db.Exec(ctx, database, "move a secret",
			`UPDATE ci_webhooks SET secret = (SELECT secret FROM ci_webhooks WHERE org_id = ?) WHERE org_id = ?`, intact, damaged))

		err := database.UseSecretKeys(ctx, mainKey(t))
		require.ErrorIs(t, err, db.ErrSecretDamaged)
		require.ErrorContains(t, err, "ci_webhooks.secret of "+damaged)

		losses, err := secretstore.Forget(ctx, database, mainKey(t))
		require.NoError(t, err)
		require.Equal(t, []secretstore.Loss{{Org: "Acme", What: "the secret of GitHub's webhook"}}, losses)
		require.ErrorIs(t, database.UseSecretKeys(ctx, db.SecretKeys{}), db.ErrSecretKeyMissing)
		require.NoError(t, database.UseSecretKeys(ctx, mainKey(t)))
		requireSecrets(t, database, intact, "ours")
		require.Equal(t, "theirs", feedOf(t, database, damaged).Secret)
	})
}

func TestDeliveriesAreNotedOnlyForTheCurrentEncryptedSecret(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		ctx := t.Context()
		require.NoError(t, database.UseSecretKeys(ctx, mainKey(t)))
		orgID := dbtest.Owner(t, database).Org.ID
		at := time.UnixMilli(1_700_000_000_000).UTC()
		note := func(webhook settings.Webhook, f feed.Feed) {
			require.NoError(t, cistore.New(database).Settings.MarkRejected(ctx, webhook, at, settings.Unsigned))
			require.NoError(t, feedstore.New(database).MarkRejected(ctx, f, at, "unsigned"))
			require.NoError(t, feedstore.New(database).MarkDelivered(ctx, f, at))
		}
		noted := func() [3]time.Time {
			f := feedOf(t, database, orgID)
			return [3]time.Time{webhookOf(t, database, orgID).RejectedAt, f.RejectedAt, f.DeliveredAt}
		}

		saveSecrets(t, database, orgID, "old")
		oldWebhook, oldFeed := webhookOf(t, database, orgID), feedOf(t, database, orgID)
		saveSecrets(t, database, orgID, "new")
		note(oldWebhook, oldFeed)
		require.Zero(t, noted())

		note(webhookOf(t, database, orgID), feedOf(t, database, orgID))
		require.NoError(t, saveWebhook(t, database, orgID, "new"))
		require.Equal(t, [3]time.Time{at, at, at}, noted())
	})
}

func TestAKeyIsTheSameHoweverItWasPasted(t *testing.T) {
	database := dbtest.SQLite(t)
	for _, form := range []string{"%s", "%s\n", " %s\r\n", `"%s"`, "'%s'\n", "\uFEFF%s\r\n"} {
		require.NoError(t, database.UseSecretKeys(t.Context(), db.SecretKeys{Main: keyOf(t, fmt.Sprintf(form, keyText))}), form)
	}
}

func TestAWeakKeyIsRefused(t *testing.T) {
	for _, text := range []string{" ", `""`, "changeme", keyText[:31], keyText[:20] + strings.Repeat(" ", 20), strings.Repeat("a", 64), strings.Repeat("secret", 8)} {
		_, err := db.ParseSecretKey(text)
		require.ErrorContains(t, err, "too weak", text)
	}
}

func TestEveryColumnThatSoundsSecretIsEncryptedOrHashed(t *testing.T) {
	columns, err := db.Select[string](t.Context(), dbtest.SQLite(t), "list columns", `
		SELECT s.name || '.' || c.name FROM sqlite_schema s, pragma_table_info(s.name) c
		WHERE s.type = 'table' AND c.type = 'TEXT' AND c.name NOT GLOB '*_hash'
			AND (c.name GLOB '*secret*' OR c.name GLOB '*token*' OR c.name GLOB '*password*' OR c.name GLOB '*private_key*')`)
	require.NoError(t, err)
	require.NotEmpty(t, columns)
	require.Subset(t, domain.Map(db.SecretColumns, db.SecretColumn.String), columns, "add it to secretColumns")
}
