package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/alertstore"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/e2e/harness"
)

// startFor is the start of an md sandbox on daytona, which costs $0.1656 an hour.
func startFor(customer, id string, at time.Time) map[string]any {
	return map[string]any{
		"type": "started", "provider": "daytona", "sandbox_id": id, "at": at, "size_class": "md", "metadata": map[string]string{"customer": customer},
	}
}

// keepOffMidnight moves the organization to a zone in which it is about noon, so that no period ends during the test.
func keepOffMidnight(owner *apptest.Client) {
	zone := fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12)
	owner.Post("/settings/organization", url.Values{"name": {apptest.Org}, "time_zone": {zone}})
}

func TestFromATagsRowToARefusedCreate(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	key := server.WithKey(server.NewKey(email))
	owner := server.SignedIn(email)
	keepOffMidnight(owner)
	long := strings.Repeat("WideCustomer", 8)
	now := time.Now()
	sendEvents(key, []any{
		startFor("acme", "runaway", now.Add(-8*time.Hour)),
		startFor(long, long, now.Add(-4*time.Hour)),
		startFor("globex", "small", now.Add(-time.Hour)),
	})

	tab := server.Open().SignIn(email, apptest.Password)
	tab.Go("/autopilot/budgets")
	tab.Sees("No budgets yet")
	tab.Audit("budgets-empty")

	tab.Go("/autopilot/sandboxes?group_by=customer")
	tab.Audit("budgets-tag-rows")
	tab.Click("Set a budget for customer: acme")
	tab.Holds("Name", "acme")
	tab.Holds("Limit in dollars", "2")
	tab.Sees("$2 a month would never have been reached")

	tab.Fill("Limit in dollars", "1")
	tab.Select("Period", "Day")
	tab.Check("Stop")
	tab.Click("Preview")
	tab.Sees("$1 a day would have been reached once")
	tab.Audit("budgets-form")
	require.Empty(t, askFor(key, "acme").BudgetName)

	tab.Click("Save budget")
	tab.Sees("Budget saved.", "This budget has reached its limit today.")
	tab.SeesIn(tab.Card("Sandboxes to stop"), "runaway")
	require.Equal(t, "acme", askFor(key, "acme").BudgetName)
	require.Empty(t, askFor(key, "globex").BudgetName)
	tab.Audit("budgets-one")

	owner.Put(budgetsAPI, map[string]any{"name": long, "tag_key": "customer", "period": "day", "limit_usd": 0.8, "max_running": 20}).Data()
	owner.Put(budgetsAPI, map[string]any{"name": "Everything", "product": "all", "period": "month", "limit_usd": 25_000}).Data()
	require.Eventually(t, func() bool { return strings.Contains(owner.Get(budgetsAPI).Body, `"refused":1`) }, time.Minute, 100*time.Millisecond)
	tab.Go("/autopilot/budgets")
	tab.Sees("2 budgets have reached their limits.", "1 create has been refused")
	tab.Audit("budgets-list")

	tab.Click(long)
	tab.SeesIn(tab.Card("Most expensive values"), "acme", "globex")
	tab.Audit("budgets-values")
	tab.Click("Edit")
	tab.Fill("Maximum running", "some")
	tab.Click("Save budget")
	tab.Sees("Maximum running: must be a number.")
	tab.Audit("budgets-edit-refused")

	tab.Go("/autopilot/budgets/budget?name=acme")
	tab.Click("Remove")
	tab.Sees("Budget removed.")
	require.Empty(t, askFor(key, "acme").BudgetName)
}

func TestABudgetIsPreviewedAndSavedWithoutJavaScript(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	sendEvents(server.WithKey(server.NewKey(email)), []any{startFor("acme", "one", time.Now().Add(-time.Hour))})

	tab := server.Open(playwright.BrowserNewContextOptions{JavaScriptEnabled: new(false)}).SignIn(email, apptest.Password)
	tab.Go("/autopilot/sandboxes")
	tab.Click("Set a budget for Daytona")
	tab.Fill("Limit in dollars", "70")
	tab.Click("Preview")
	tab.Sees("$70 a month would never have been reached")
	tab.Holds("Name", "Sandboxes on Daytona")
	tab.Click("Save budget")
	tab.Sees("Budget saved.", "of $70 this month")
}

func TestARunningSandboxAloneRaisesItsBudgetsAlert(t *testing.T) {
	t.Parallel()
	path := dbtest.SQLitePath(t)
	server := harness.InstallOn(t, path).Serve()
	email := server.AddUser(account.Owner)
	owner := server.SignedIn(email)
	keepOffMidnight(owner)

	// At fifty cents a second, the limit is five seconds away, and nothing more is reported.
	owner.Put(sandboxesAPI+"/autopilot/rates", `{"provider":"daytona","usd_per_vcpu_hour":900,"usd_per_gib_hour":0,"billing_increment_ms":1000}`).Data()
	owner.Put(budgetsAPI, `{"name":"runaway","period":"day","limit_usd":2.5}`).Data()
	sendEvents(server.WithKey(server.NewKey(email)), []any{startFor("acme", "running", time.Now())})

	alerts := alertstore.New(dbtest.Open(t, path))
	orgID := owner.Get("/api/v1/tenant").Data()["id"].(string)
	require.Eventually(t, func() bool {
		open, err := alerts.Open(t.Context(), orgID, time.Now())
		return err == nil && slices.ContainsFunc(open, func(a alert.Alert) bool { return a.Type == alert.BudgetExceeded })
	}, time.Minute, 250*time.Millisecond)
}
