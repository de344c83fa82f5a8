package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

const budgetsAPI = "/api/v1/tenant/budgets"

type admission struct {
	Reason        string
	Enforced      bool   `json:"enforced_budget"`
	BudgetName    string `json:"budget_name"`
	ReservationID string `json:"reservation_id"`
}

// createFor is a create on daytona, which is expected to cost $0.0276.
func createFor(customer string) map[string]any {
	return map[string]any{"providers": []string{"daytona"}, "size_class": "md", "metadata": map[string]string{"customer": customer}}
}

func askFor(client *apptest.Client, customer string) (answer admission) {
	client.Post(sandboxesAPI+"/route", createFor(customer)).Into(&answer)
	return answer
}

func TestParallelCreatesOnTwoServersGetExactlyTheRoomThereIs(t *testing.T) {
	t.Parallel()
	dbtest.EachTarget(t, func(t *testing.T, database string) {
		// The race detector could slow a server past the time that a create waits, after which it is admitted unchecked.
		installation := harness.InstallOn(t, database).WithoutRaceDetector()
		servers := []*harness.Server{installation.Serve(), installation.Serve()}
		email := installation.AddUser(account.Owner)
		key := installation.NewKey(email)
		owner := servers[0].SignedIn(email)

		rush := func(customer string) (reservations []string) {
			responses := make([]postResult, 200)
			inParallel(len(responses), func(i int) {
				responses[i] = tryPost(t.Context(), servers[i%2].URL+sandboxesAPI+"/route", key, createFor(customer))
			})
			for _, response := range responses {
				var answer admission
				response.into(t, &answer)
				if answer.Reason != "budget_exceeded" {
					reservations = append(reservations, answer.ReservationID)
				}
			}
			return reservations
		}

		for customer, limit := range map[string]string{"places": `"max_running":7`, "dollars": `"limit_usd":0.1932`} {
			owner.Put(budgetsAPI, fmt.Sprintf(`{"name":%q,"tag_key":"customer","tag_value":%[1]q,"period":"month","action":"block",%s}`, customer, limit)).Data()
			reservations := rush(customer)
			require.Len(t, reservations, 7, customer)

			// Five start and two fail, and one server is killed. That leaves room for two.
			var events []any
			for i, id := range reservations {
				event := createFor(customer)
				delete(event, "providers")
				event["type"] = map[bool]string{true: "started", false: "failed"}[i < 5]
				event["provider"] = "daytona"
				event["sandbox_id"] = id
				event["reservation_id"] = id
				event["at"] = time.Now()
				events = append(events, event)
			}
			sendEvents(servers[1].WithKey(key), events)
			servers[1].Kill()
			servers[1] = installation.Serve()
			require.Len(t, rush(customer), 2, customer)
		}
	})
}

func TestAnExceededBudgetStillRefusesWhileTheDatabaseIsDown(t *testing.T) {
	t.Parallel()
	for name, injectFault := range map[string]func(*harness.Proxy) func(){"disconnected": (*harness.Proxy).Disconnect, "stalled": (*harness.Proxy).Stall} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := harness.NewProxy(t, dbtest.PostgresURL(t))
			server := harness.InstallOn(t, proxy.URL).Serve()
			email := server.AddUser(account.Owner)
			client := server.WithKey(server.NewKey(email))
			server.SignedIn(email).Put(budgetsAPI, `{"name":"each","tag_key":"customer","period":"month","limit_usd":0.03,"max_running":1,"action":"block"}`).Data()

			reportSandbox(client, 0, time.Hour/2, map[string]any{
				"provider": "daytona", "sandbox_id": "big", "size_class": "md", "metadata": map[string]string{"customer": "exceeded"},
			})
			require.NotEmpty(t, askFor(client, "full").ReservationID)
			require.Equal(t, "each", askFor(client, "full").BudgetName)

			restore := injectFault(proxy)
			t.Cleanup(restore)
			require.Equal(t, "each", askFor(client, "exceeded").BudgetName)
			require.Equal(t, admission{Reason: "disabled", Enforced: true}, askFor(client, "full"))

			restore()
			require.Eventually(t, func() bool { return askFor(client, "full").BudgetName == "each" }, time.Minute, 50*time.Millisecond)
		})
	}
}
