package monitor_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/alert"
)

const day = 24 * time.Hour

// tuesday is the midnight at which each test's clock starts.
var tuesday = time.Date(2026, 6, 16, 0, 0, 0, 0, time.UTC)

type fields = map[string]any

// watched is a server whose monitors the test runs itself, on a clock that it sets.
type watched struct {
	*apptest.Server
	t      *testing.T
	owner  account.Caller
	key    *apptest.Client
	lastID int
	// raised holds every alert that has been open, by id.
	raised map[string]alert.Alert
}

func onEachServer(t *testing.T, test func(t *testing.T, w *watched)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		w := &watched{Server: apptest.At(t, database, tuesday), t: t, raised: map[string]alert.Alert{}}
		w.owner = w.Caller(apptest.Org, account.Owner)
		w.key = w.Key()
		test(t, w)
	})
}

// checkAt runs a monitor at a time, and returns the alerts that are then open.
func (w *watched) checkAt(now time.Time, check func(context.Context, account.Organization) error) []alert.Alert {
	w.t.Helper()
	w.SetNow(now)
	require.NoError(w.t, check(w.t.Context(), w.owner.Org))
	open, err := w.Alerts.Open(w.t.Context(), w.owner)
	require.NoError(w.t, err)
	for _, a := range open {
		w.raised[a.ID] = a
	}
	return open
}

// only returns the one open alert, and the text of the page that it links to.
func (w *watched) only(open []alert.Alert) (a alert.Alert, page string) {
	w.t.Helper()
	require.Len(w.t, open, 1)
	return open[0], w.SignedIn(account.Owner).Get(open[0].Path).Page(http.StatusOK).Find("main").Text()
}

// sandbox returns the events of a sandbox on Modal. With no length, it is still running.
func (w *watched) sandbox(start time.Time, length time.Duration, more fields) []fields {
	w.lastID++
	started := fields{"type": "started", "provider": "modal", "sandbox_id": fmt.Sprintf("sb-%d", w.lastID), "size_class": "md", "at": start}
	maps.Copy(started, more)
	if length == 0 {
		return []fields{started}
	}
	return []fields{started, {"type": "stopped", "provider": started["provider"], "sandbox_id": started["sandbox_id"], "at": start.Add(length)}}
}

func (w *watched) ingest(events []fields) {
	w.t.Helper()
	result := w.key.Post("/api/v1/tenant/sandboxes/events", fields{"events": events}).Data()
	require.EqualValues(w.t, len(events), result["accepted"], result)
}
