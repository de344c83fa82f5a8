package e2e

import (
	"testing"
	"time"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/e2e/harness"
)

func TestFromTheOverviewToACustomersPrintedStatement(t *testing.T) {
	t.Parallel()
	const customer = `<img src=x onerror=alert(1)> & "Sons"`
	installation := harness.Install(t)
	owner := installation.AddUser(account.Owner)
	server := installation.Serve()
	admin := server.SignedIn(owner)

	month := billing.MonthOf(time.Now().UTC()).Add(-1)
	type object = map[string]any
	report := func(id, eventType string, at time.Time, tags object) {
		event := object{"type": eventType, "provider": "daytona", "sandbox_id": id, "at": at, "size_class": "md", "metadata": tags}
		admin.Post("/api/v1/tenant/sandboxes/events", object{"events": []object{event}}).Data()
	}
	before, start := month.Add(-1).Start(time.UTC), month.Start(time.UTC)
	report("late", "started", before, object{"customer": customer})
	admin.Post("/api/v1/tenant/statements", object{"month": month.Add(-1), "group_by": "customer", "markup_percent": 10}).Data()
	report("late", "stopped", before.Add(4*time.Hour), nil)
	for id, tags := range map[string]object{"a": {"customer": customer}, "b": {"customer": "globex"}, "c": {"customer": "Globex"}, "d": nil} {
		report(id, "started", start, tags)
		if id != "d" {
			report(id, "stopped", start.Add(200*time.Hour), nil)
		}
	}

	tab := server.Open().SignIn(owner, apptest.Password)
	tab.ClickIn(tab.Page.Locator(`[data-action="close_month"]`), "Review")
	tab.SeesIn(tab.Page.Locator("#checklist"), "1 run capped", "Runs with no customer", `"Globex", "globex" differ only by case`)
	tab.Holds("Markup in percent", "10")
	tab.Audit("billing-preview")

	tab.Fill("Markup in percent", "25 %")
	tab.Fill("Exceptions", "globex\t5\n\nGlobex: five")
	tab.Click("Update the preview")
	tab.Sees("line 3 must be a value and its percent")
	tab.Fill("Exceptions", "globex\t5\n\nGlobex: 5%")
	tab.Click("Update the preview")
	tab.Sees("25%, and 2 with their own")

	tab.Fill("Markup in percent", "50")
	tab.Click("Close " + month.Name())
	tab.Sees("nothing was closed", "50%, and 2 with their own")
	tab.Click("Close " + month.Name())
	tab.Sees("These figures are final")
	tab.Audit("billing-closed")

	tab.Click(customer)
	statement := tab.Page.Locator("#statement")
	tab.SeesIn(statement, customer, "Daytona", "$33.1200", "Markup of 50%", "Adjustment to "+month.Add(-1).Name(), "−$3.3120", "Markup of 10%")
	assert.Equal(t, "$46.04", tab.Text(tab.Page.Locator("#total")))
	tab.Audit("billing-statement")

	_, err := tab.Page.Evaluate(`window.print = () => { document.body.dataset.printed = 'yes' }`)
	require.NoError(t, err)
	tab.Click("Print")
	tab.Must(tab.Page.Locator("body[data-printed]").WaitFor())
	tab.Must(tab.Page.EmulateMedia(playwright.PageEmulateMediaOptions{Media: playwright.MediaPrint, ColorScheme: playwright.ColorSchemeDark}))
	assert.Equal(t, tab.Text(statement), tab.Text(tab.Page.Locator("body")), "paper has the statement alone")
	color, err := statement.Evaluate(`(element) => getComputedStyle(element).color`, nil)
	require.NoError(t, err)
	assert.Equal(t, "rgb(24, 24, 27)", color, "and dark ink, whatever the screen has")
}
