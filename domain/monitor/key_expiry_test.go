package monitor_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/domain/account"
	"autopilot/domain/alert"
)

func TestAKeyInUseIsReportedAWeekBeforeItExpires(t *testing.T) {
	onEachServer(t, func(t *testing.T, w *watched) {
		w.NewKey(w.owner, account.NewKey{Name: "Agents", ForOrganization: true, Expires: "30d"}, account.ScopeSandboxRoute)
		w.NewKey(w.owner, account.NewKey{Name: "Unused", Expires: "30d"}, account.ScopeSandboxRoute)
		w.NewKey(w.owner, account.NewKey{Name: "Brief", Expires: "2d"}, account.ScopeSandboxRoute)
		usedAt := func(now time.Time) []alert.Alert {
			require.NoError(t, db.Exec(t.Context(), w.DB, "use the keys", `UPDATE api_keys SET last_used_at = ? WHERE name <> 'Unused'`, db.UnixMillis(now)))
			return w.checkAt(now, w.Monitors.CheckKeys)
		}

		require.Empty(t, usedAt(tuesday.Add(day-time.Minute)))
		require.Len(t, usedAt(tuesday.Add(day)), 1)
		require.Empty(t, usedAt(tuesday.Add(23*day-time.Minute)))
		a, page := w.only(usedAt(tuesday.Add(23 * day)))
		require.Equal(t, "The API key “Agents” is in use, and expires on Jul 16, 2026, 00:00 (UTC)", a.Title)
		require.Contains(t, page, "Agents")
		require.Empty(t, w.checkAt(tuesday.Add(28*day), w.Monitors.CheckKeys), "it has been replaced")
	})
}
