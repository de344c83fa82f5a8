package api_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/alertstore"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/task"
)

const (
	alertsPath       = "/api/v1/tenant/alerts"
	destinationsPath = alertsPath + "/destinations"
)

// unreachedURL is the address of a receiver that fails the test if anything is sent to it.
func unreachedURL(t *testing.T) string {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a private destination was reached") }))
	t.Cleanup(receiver.Close)
	return receiver.URL + "/hidden-token"
}

func TestADestinationKeepsItsURLAndSecretToItself(t *testing.T) {
	hookURL := unreachedURL(t)
	server := apptest.New(t)
	admin := server.SignedIn(account.Admin).WithoutRequestValidation()
	secret := admin.Put(destinationsPath, fields{"name": "Ops", "kind": " Webhook", "url": hookURL}).Data()["secret"].(string)
	require.NotContains(t, admin.Put(destinationsPath, fields{"name": "ops", "kind": "webhook"}).Data(), "secret")
	replaced := admin.Put(destinationsPath, fields{"name": "Ops", "kind": "webhook", "replace_secret": true}).Data()["secret"].(string)
	require.NotEqual(t, secret, replaced)

	before := admin.Get(destinationsPath).Data()
	for field, value := range map[string]any{"name": "", "kind": "pager", "url": "ftp://127.0.0.1/hidden-token", "types": []string{"all"}} {
		message := admin.Put(destinationsPath, fields{"name": "Ops", "kind": "slack", "url": hookURL}.with(field, value)).Refused(http.StatusBadRequest)
		require.Contains(t, message, field+":")
		require.NotContains(t, message, "hidden-token")
	}
	require.Equal(t, before, admin.Get(destinationsPath).Data())

	require.Contains(t, admin.Post(destinationsPath+"/test", fields{"name": "Ops"}).Data()["error"], "--allow-private-destinations")
	finding := alert.Finding{Type: alert.SpendSpike, Title: "A spike", Until: time.Now().Add(time.Hour)}
	require.NoError(t, server.Alerts.Raise(t.Context(), server.Caller(apptest.Org, account.Admin).Org.ID, []alert.Finding{finding}))
	const pages = "/autopilot/alerts"
	for _, path := range []string{alertsPath, destinationsPath, pages, pages + "/deliveries", pages + "/destinations", pages + "/destinations/edit?name=ops"} {
		response := admin.Get(path)
		require.Equal(t, http.StatusOK, response.Status, path)
		require.Contains(t, response.Body, "Ops", path)
		require.NotContains(t, response.Body, "hidden-token", path)
		require.NotContains(t, response.Body, "whsec_", path)
	}

	admin.Delete(destinationsPath + "?name=OPS").Data()
	admin.Delete(destinationsPath + "?name=OPS").Refused(http.StatusNotFound)
}

// courier is an alert.Service with one destination, whose task the test runs on a clock of its own.
type courier struct {
	*alert.Service
	t       *testing.T
	owner   account.Caller
	task    task.Task
	now     time.Time
	outcome alert.Outcome
	sent    []alert.Message
}

func onEachCourier(t *testing.T, kind string, test func(t *testing.T, c *courier)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		c := &courier{t: t, owner: dbtest.Owner(t, database), now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
		c.Service = alert.NewService(alertstore.New(database), func() time.Time { return c.now })
		c.SendWith(c, "")
		saved, err := c.PutDestination(t.Context(), c.owner, alert.DestinationInput{Name: "Ops", Kind: kind, URL: unreachedURL(t)}, "https://pilot.example")
		require.NoError(t, err)
		c.task = task.Task{OrgID: c.owner.Org.ID, Key: saved.ID}
		test(t, c)
	})
}

func (c *courier) Send(_ context.Context, _ alert.Destination, id string, content alert.Content) alert.Outcome {
	c.sent = append(c.sent, alert.Message{ID: id, Content: content, AttemptedAt: c.now})
	return c.outcome
}

func (c *courier) raise(count int, types ...alert.Type) {
	var findings []alert.Finding
	for i := range count {
		for _, kind := range types {
			findings = append(findings, alert.Finding{Type: kind, Key: fmt.Sprint(i), Text: strings.Repeat("x", 2000), Path: "/p?a=1", Until: c.now.Add(time.Hour)})
		}
	}
	require.NoError(c.t, c.Raise(c.t.Context(), c.owner.Org.ID, findings))
}

// drain runs the task to its end, moving the clock whenever it asks to wait.
func (c *courier) drain() {
	for err := task.ErrUnfinished; err != nil; err = c.Deliver(c.t.Context(), c.task) {
		require.ErrorIs(c.t, err, task.ErrUnfinished)
		c.now = c.now.Add(task.DelayOf(err))
	}
}

func TestAFewAlertsGoToSlackOnceEachASecondApart(t *testing.T) {
	onEachCourier(t, "slack", func(t *testing.T, c *courier) {
		for range 2 {
			c.raise(1, alert.BudgetExceeded, alert.BudgetWarning)
			c.drain()
		}
		require.Len(t, c.sent, 2)
		require.Equal(t, alert.BudgetWarning, c.sent[0].Content.Type)
		require.Equal(t, "https://pilot.example/p?a=1&org="+c.owner.Org.ID, c.sent[0].Content.URL)
		require.Equal(t, time.Second, c.sent[1].AttemptedAt.Sub(c.sent[0].AttemptedAt))

		open, err := c.Open(t.Context(), c.owner)
		require.NoError(t, err)
		require.Len(t, open, 1)
		require.Equal(t, alert.BudgetExceeded, open[0].Type)
		require.Equal(t, c.sent[1].AttemptedAt.Add(time.Hour+time.Second), open[0].Until, "the second finding moved its end")

		c.now = c.now.Add(alert.Retention + 2*time.Hour)
		require.ErrorIs(t, c.DeleteExpired(t.Context()), task.ErrUnfinished)
		require.NoError(t, c.DeleteExpired(t.Context()))
		entries, _, err := c.List(t.Context(), c.owner, alert.Filter{})
		require.NoError(t, err)
		require.Empty(t, entries)
	})
}

func TestAStormIsOneDigestThatIsRetriedUnchangedForADay(t *testing.T) {
	onEachCourier(t, "webhook", func(t *testing.T, c *courier) {
		c.outcome = alert.Outcome{HTTPStatus: 429, Problem: "Too many.", RetryAfter: 3 * time.Hour}
		c.raise(30, alert.BudgetExceeded)
		c.drain()
		require.Len(t, c.sent, 24*6+1, "a pause is ten minutes at most")
		require.Len(t, c.sent[0].Content.Alerts, 30)
		require.Equal(t, c.sent[0].ID, c.sent[24*6].ID)
		require.Equal(t, c.sent[0].Content, c.sent[24*6].Content)

		first, next, err := c.List(t.Context(), c.owner, alert.Filter{Limit: "20", Status: "closed"})
		require.NoError(t, err)
		require.Equal(t, alert.Failed, first[0].Deliveries[0].State)
		rest, next, err := c.List(t.Context(), c.owner, alert.Filter{Cursor: next})
		require.NoError(t, err)
		require.Len(t, rest, 10)
		require.Empty(t, next)
	})
}

func TestADigestTooLargeForAWebhookIsSplitAndLosesNothing(t *testing.T) {
	onEachCourier(t, "webhook", func(t *testing.T, c *courier) {
		c.raise(500, alert.SpendSpike)
		c.drain()
		require.Len(t, c.sent, 2)
		require.Equal(t, 500, len(c.sent[0].Content.Alerts)+len(c.sent[1].Content.Alerts))
	})
}
