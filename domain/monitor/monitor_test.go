package monitor_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/ci/connection"
	"autopilot/domain/feed"
)

func TestASpikeThatLastsAllNightIsOneAlert(t *testing.T) {
	onEachServer(t, func(t *testing.T, w *watched) {
		var events []fields
		for at := tuesday.Add(-9 * day); at.Before(tuesday); at = at.Add(time.Hour) {
			events = append(events, w.sandbox(at, time.Hour, fields{"metadata": fields{"customer": "steady", "env": "prod"}})...)
		}
		w.ingest(events)
		require.Empty(t, w.checkAt(tuesday, w.Monitors.CheckSpikes))

		start := tuesday.Add(time.Hour)
		w.SetNow(start.Add(8 * time.Hour))
		events = nil
		for i := range 500 {
			events = append(events, w.sandbox(start, 6*time.Hour, fields{"metadata": fields{"customer": "looper", "env": "prod", "run": fmt.Sprint(i)}})...)
		}
		w.ingest(events)

		require.Empty(t, w.checkAt(start.Add(10*time.Minute), w.Monitors.CheckSpikes), "what lies later is not counted")
		a, page := w.only(w.checkAt(start.Add(12*time.Minute), w.Monitors.CheckSpikes))
		assert.Equal(t, alert.SpendSpike, a.Type)
		assert.Equal(t, "Sandbox spend has spiked for customer: looper", a.Title)
		assert.Equal(t, "Sandboxes cost $23.80 from 01:00 to 01:12 on Jun 16, 2026 (UTC). That whole hour usually costs $0.238. "+
			"Those tagged customer: looper account for $23.80.", a.Text)
		assert.Contains(t, page, "looper")
		assert.NotContains(t, page, "steady")

		for at := start.Add(time.Hour); at.Before(start.Add(7 * time.Hour)); at = at.Add(30 * time.Minute) {
			require.Len(t, w.checkAt(at, w.Monitors.CheckSpikes), 1, at)
		}
		assert.Empty(t, w.checkAt(start.Add(7*time.Hour), w.Monitors.CheckSpikes))
		assert.Len(t, w.raised, 1)
	})
}

func TestForgottenSandboxesAreOneAlert(t *testing.T) {
	onEachServer(t, func(t *testing.T, w *watched) {
		var events []fields
		for i := range 20 {
			events = append(events, w.sandbox(tuesday.Add(-time.Duration(i+1)*3*time.Hour), 5*time.Minute, nil)...)
		}
		w.ingest(slices.Concat(events,
			w.sandbox(tuesday.Add(-time.Hour), 0, fields{"sandbox_id": "left-first"}),
			w.sandbox(tuesday.Add(-time.Hour), 0, fields{"sandbox_id": "left-second"}),
			w.sandbox(tuesday, 0, fields{"sandbox_id": "left-later"}),
			w.sandbox(tuesday.Add(-9*time.Hour), 0, fields{"sandbox_id": "no-peers", "size_class": "xl"}),
		))

		require.Empty(t, w.checkAt(tuesday.Add(59*time.Minute), w.Monitors.CheckForgotten))
		a, page := w.only(w.checkAt(tuesday.Add(time.Hour), w.Monitors.CheckForgotten))
		assert.Equal(t, "2 sandboxes seem forgotten", a.Title)
		assert.Equal(t, "For example, left-first on Modal has run for 2 h, where others like it usually run for 5 min. "+
			"Together they have cost $0.9518, and cost $0.4759 an hour.", a.Text)
		assert.Contains(t, page, "left-first")
		assert.Contains(t, page, "left-second")
		assert.Less(t, strings.Index(page, "left-second"), strings.Index(page, "left-later"), "the forgotten ones come first")

		require.Len(t, w.checkAt(tuesday.Add(2*time.Hour), w.Monitors.CheckForgotten), 1)
		for _, id := range []string{"left-first", "left-second", "left-later"} {
			w.ingest([]fields{{"type": "stopped", "provider": "modal", "sandbox_id": id, "at": w.Now()}})
		}
		assert.Empty(t, w.checkAt(tuesday.Add(2*time.Hour+5*time.Minute), w.Monitors.CheckForgotten))
		assert.Len(t, w.raised, 1)
	})
}

func TestAFeedOrKeyThatStopsIsSilentUntilItIsRemoved(t *testing.T) {
	onEachServer(t, func(t *testing.T, w *watched) {
		ctx := t.Context()
		_, err := w.Feeds.SetSecret(ctx, w.owner, "e2b", "a secret")
		require.NoError(t, err)
		keys, err := w.Accounts.Keys.List(ctx, w.owner)
		require.NoError(t, err)
		require.NoError(t, w.Accounts.Keys.GiveToOrganization(ctx, w.owner, keys[0].ID))
		var last time.Time
		for hour := range 72 {
			last = tuesday.Add(time.Duration(hour)*time.Hour + 30*time.Minute)
			w.SetNow(last)
			source, _, err := w.Feeds.Find(ctx, feed.Key{OrgID: w.owner.Org.ID, Provider: feed.E2B})
			require.NoError(t, err)
			_, err = w.Feeds.Record(ctx, source, feed.Delivery{})
			require.NoError(t, err)
			// A key's use is noted when its cache entry runs out, which goes by the real clock.
			require.NoError(t, db.Exec(ctx, w.DB, "use the key", `UPDATE api_keys SET last_used_at = ?`, db.UnixMillis(last)))
			require.Empty(t, w.checkAt(last, w.Monitors.CheckSources))
		}

		require.Empty(t, w.checkAt(last.Add(209*time.Minute), w.Monitors.CheckSources))
		open := w.checkAt(last.Add(210*time.Minute), w.Monitors.CheckSources)
		require.Len(t, open, 2)
		assert.ElementsMatch(t, []string{"The E2B feed has gone silent", "The API key “Test” has gone silent"}, []string{open[0].Title, open[1].Title})

		require.NoError(t, w.Accounts.Keys.Revoke(ctx, w.owner, keys[0].ID))
		a, page := w.only(w.checkAt(last.Add(day), w.Monitors.CheckSources))
		assert.Equal(t, "It was last heard from on Jun 18, 2026, 23:30 (UTC), and has since missed hours in which it usually reports. "+
			"Spend that is not reported is missing from reports and budgets.", a.Text)
		assert.Contains(t, page, "E2B")

		require.NoError(t, w.Feeds.Remove(ctx, w.owner, "e2b"))
		assert.Empty(t, w.checkAt(last.Add(day+time.Hour), w.Monitors.CheckSources))
		assert.Len(t, w.raised, 2)

		w.SetNow(last.Add(30 * day))
		require.NoError(t, w.Monitors.Prune(ctx))
		left, err := db.Get[int](ctx, w.DB, "count activity", `SELECT COUNT(*) FROM source_activity`)
		require.NoError(t, err)
		assert.Zero(t, left)
	})
}

func TestAWebhookThatKeepsBeingRefused(t *testing.T) {
	onEachServer(t, func(t *testing.T, w *watched) {
		address := w.SignedIn(account.Owner).Put("/api/v1/tenant/ci/autopilot/github", fields{"secret": "the right secret"}).Data()["webhook_url"].(string)
		github := w.Anonymous().WithoutRequestValidation().With("X-GitHub-Event", "ping").With("X-Hub-Signature-256", "sha256=00")
		var open []alert.Alert
		for minute := range 5 {
			w.SetNow(tuesday.Add(time.Duration(minute) * time.Minute))
			github.Post(address[len(w.URL):], fields{}).Refused(http.StatusUnauthorized)
			open = w.checkAt(w.Now(), w.Monitors.CheckSources)
			require.Equal(t, minute >= 2, len(open) > 0)
		}

		a, page := w.only(open)
		assert.Equal(t, "GitHub's webhook is being refused", a.Title)
		assert.Contains(t, a.Text, "No delivery has been accepted. The latest was refused because its signature does not match the saved secret.")
		assert.Contains(t, page, "signature")
		assert.Len(t, w.raised, 1)
	})
}

func TestARefusedWebhookLosesNoSpendWhileGitHubIsConnected(t *testing.T) {
	onEachServer(t, func(t *testing.T, w *watched) {
		require.NoError(t, cistore.New(w.DB).Connection.Update(t.Context(), w.owner.Org.ID, func(tx connection.Tx) error {
			return tx.SaveConnection(t.Context(), connection.Connection{ID: "connected", Token: "a token", ConnectedAt: tuesday})
		}))
		address := w.SignedIn(account.Owner).Put("/api/v1/tenant/ci/autopilot/github", fields{"secret": "the right secret"}).Data()["webhook_url"].(string)
		github := w.Anonymous().WithoutRequestValidation().With("X-GitHub-Event", "ping")
		var open []alert.Alert
		for minute := range 3 {
			w.SetNow(tuesday.Add(time.Duration(minute) * time.Minute))
			github.Post(address[len(w.URL):], fields{}).Refused(http.StatusUnauthorized)
			open = w.checkAt(w.Now(), w.Monitors.CheckSources)
		}

		a, _ := w.only(open)
		assert.Contains(t, a.Text, "Jobs are still read through the connection to GitHub")
		assert.NotContains(t, a.Text, "missing from reports")
	})
}

func TestEventsThatAreAllRejected(t *testing.T) {
	onEachServer(t, func(t *testing.T, w *watched) {
		var open []alert.Alert
		for minute := range 8 {
			w.SetNow(tuesday.Add(time.Duration(minute) * time.Minute))
			if minute < 5 {
				w.ingest(w.sandbox(w.Now(), 0, nil))
			}
			w.key.WithoutRequestValidation().Post("/api/v1/tenant/sandboxes/events", fields{"events": []fields{{"type": "started", "provider": "modal"}}})
			open = w.checkAt(w.Now(), w.Monitors.CheckSources)
			require.Equal(t, minute == 7, len(open) > 0, minute)
		}

		a, page := w.only(open)
		assert.Equal(t, "Sandbox events are being rejected", a.Title)
		assert.Contains(t, a.Text, "No new sandbox has been recorded since Jun 16, 2026, 00:04 (UTC). The latest rejection says: sandbox_id")
		assert.Contains(t, page, "sandbox_id")
	})
}

func TestAProviderThatFailsCreates(t *testing.T) {
	onEachServer(t, func(t *testing.T, w *watched) {
		failFiveTimes := func() {
			for i := range 5 {
				w.ingest([]fields{{"type": "failed", "provider": "modal", "failure_class": "quota", "at": w.Now().Add(-time.Duration(i) * time.Second)}})
			}
		}
		w.ingest(w.sandbox(tuesday.Add(-5*time.Hour), time.Hour, nil))
		failFiveTimes()

		// This goes through the periodic task, which finds the organizations for itself.
		require.NoError(t, w.Monitors.Tasks()["monitor.providers"](t.Context()))
		open, err := w.Alerts.Open(t.Context(), w.owner)
		require.NoError(t, err)
		a, page := w.only(open)
		assert.Equal(t, "Modal is failing creates", a.Title)
		assert.Equal(t, "5 of 5 creates failed in the last 15 min, most often with the class “quota”. Sandboxes on Modal cost $0.238 in the last 24 hours.", a.Text)
		assert.Contains(t, page, "Modal")

		require.Len(t, w.checkAt(tuesday.Add(10*time.Minute), w.Monitors.CheckProviders), 1)
		require.Empty(t, w.checkAt(tuesday.Add(20*time.Minute), w.Monitors.CheckProviders))
		assert.Len(t, w.raised, 1)

		w.SetNow(tuesday.Add(day))
		failFiveTimes()
		w.checkAt(w.Now(), w.Monitors.CheckProviders)
		assert.Len(t, w.raised, 2, "another outage is another alert")
	})
}
