package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

const (
	alertsAPI    = "/api/v1/tenant/alerts"
	allowPrivate = "--allow-private-destinations"
)

// attempt is a request that hangs until the test answers it.
type attempt struct {
	header http.Header
	body   []byte
	answer chan int
	gone   <-chan struct{}
}

type alertReceiver struct {
	t        *testing.T
	secret   string
	attempts chan attempt
}

func addReceiver(t *testing.T, owner *apptest.Client, name string, types ...string) alertReceiver {
	receiver := alertReceiver{t: t, attempts: make(chan attempt, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a := attempt{header: r.Header, body: body, answer: make(chan int, 1), gone: r.Context().Done()}
		receiver.attempts <- a
		select {
		case status := <-a.answer:
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(status)
		case <-a.gone:
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	saved := owner.Put(alertsAPI+"/destinations", map[string]any{"name": name, "kind": "webhook", "url": server.URL + "/hidden-token", "types": types})
	receiver.secret = saved.Data()["secret"].(string)
	return receiver
}

// next waits for an attempt, and checks its signature.
func (r alertReceiver) next() (a attempt) {
	r.t.Helper()
	select {
	case a = <-r.attempts:
	case <-time.After(2 * time.Minute):
		r.t.Fatal("no attempt came")
	}
	verifier, err := standardwebhooks.NewWebhook(r.secret)
	require.NoError(r.t, err)
	require.NoError(r.t, verifier.Verify(a.body, a.header))
	return a
}

func exceedABudget(owner, key *apptest.Client) {
	reportSandbox(key, 0, time.Hour/2, map[string]any{"provider": "daytona", "sandbox_id": "big", "size_class": "md"})
	owner.Put(budgetsAPI, `{"name":"tight","period":"month","limit_usd":0.001}`).Data()
}

// awaitDeliveries returns the attempts that each delivery took, once count have arrived.
func awaitDeliveries(t *testing.T, key *apptest.Client, count int) (attempts []int) {
	require.Eventually(t, func() bool {
		var list struct {
			Alerts []struct {
				Deliveries []struct {
					Status   string
					Attempts int
				}
			}
		}
		key.Get(alertsAPI).Into(&list)
		attempts = nil
		for _, a := range list.Alerts {
			for _, delivery := range a.Deliveries {
				if delivery.Status == "delivered" {
					attempts = append(attempts, delivery.Attempts)
				}
			}
		}
		return len(attempts) == count
	}, time.Minute, 50*time.Millisecond)
	return attempts
}

func TestAnAlertArrivesUnderOneIDThroughHangsFailuresAndACrash(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve(allowPrivate)
	email := server.AddUser(account.Owner)
	secret := server.NewKey(email)
	owner := server.SignedIn(email)
	troubled := addReceiver(t, owner, "troubled", "budget.exceeded")
	healthy := addReceiver(t, owner, "healthy", "budget.exceeded")
	exceedABudget(owner, server.WithKey(secret))

	first := troubled.next()
	healthy.next().answer <- http.StatusOK
	awaitDeliveries(t, server.WithKey(secret), 1)
	require.NotEmpty(t, askFor(server.WithKey(secret), "globex").Reason)
	select {
	case <-first.gone:
		t.Fatal("routing or the other destination waited for the receiver that hangs")
	default:
	}

	server.Kill()
	server = server.Serve(allowPrivate)
	for _, status := range []int{http.StatusInternalServerError, http.StatusTooManyRequests, http.StatusOK} {
		retry := troubled.next()
		require.Equal(t, first.header.Get("Webhook-Id"), retry.header.Get("Webhook-Id"))
		require.Equal(t, first.body, retry.body)
		retry.answer <- status
	}
	require.ElementsMatch(t, []int{1, 4}, awaitDeliveries(t, server.WithKey(secret), 2))
	require.NotContains(t, server.Output(), "hidden-token")

	var event struct {
		Type string
		Data map[string]any
	}
	require.NoError(t, json.Unmarshal(first.body, &event))
	require.Equal(t, "budget.exceeded", event.Type)
	require.Equal(t, "tight", event.Data["budget_name"])
}

func TestTwoServersSendEachAlertOnce(t *testing.T) {
	t.Parallel()
	installation := harness.InstallOn(t, dbtest.PostgresURL(t))
	servers := []*harness.Server{installation.Serve(allowPrivate), installation.Serve(allowPrivate)}
	email := installation.AddUser(account.Owner)
	key := servers[1].WithKey(installation.NewKey(email))
	owner := servers[0].SignedIn(email)
	receiver := addReceiver(t, owner, "ops", "budget.warning", "budget.exceeded")
	exceedABudget(owner, key)

	for _, want := range []string{"budget.warning", "budget.exceeded"} {
		a := receiver.next()
		require.Contains(t, string(a.body), want)
		// The other server looks for tasks several times while this attempt is open.
		require.Never(t, func() bool { return len(receiver.attempts) > 0 }, time.Second, 50*time.Millisecond)
		a.answer <- http.StatusOK
	}
	require.Equal(t, []int{1, 1}, awaitDeliveries(t, key, 2))
	require.Empty(t, receiver.attempts)
}

func TestAnAdminAddsADestinationAndSendsATest(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	server := harness.Install(t).Serve(allowPrivate)
	email := server.AddUser(account.Owner)
	key := server.WithKey(server.NewKey(email))
	tab := server.Open().SignIn(email, apptest.Password)

	tab.Go("/autopilot/alerts/destinations")
	tab.Fill("Name", "Finance")
	tab.Fill("URL", receiver.URL+"/hidden-token")
	tab.Click("Add destination")
	tab.Sees("Destination saved.")
	tab.Click("Send a test")
	tab.Sees("The test reached Finance.")
	tab.Lacks("hidden-token")
	tab.Audit("alert-destinations")

	exceedABudget(server.SignedIn(email), key)
	awaitDeliveries(t, key, 2)
	tab.Go("/autopilot/alerts")
	tab.Sees("Delivered to Finance")
	tab.Audit("alerts")
	tab.Go("/autopilot/alerts/deliveries")
	tab.Sees("A test from AutoPilot")
	tab.Audit("alert-deliveries")
}
