package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

const (
	phoneWidth  = 390
	phoneHeight = 700
)

// requireOnScreen fails unless all of an element is within a phone's screen.
func requireOnScreen(t *testing.T, element playwright.Locator) {
	t.Helper()
	box, err := element.BoundingBox()
	require.NoError(t, err)
	require.NotNil(t, box, "it is hidden")
	require.True(t, box.X >= 0 && box.X+box.Width <= phoneWidth && box.Y >= 0 && box.Y+box.Height <= phoneHeight, "it is at %+v", *box)
}

func TestSandboxesCanBeReadOnAPhoneAndByKeyboard(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	key := server.WithKey(server.NewKey(email))
	long := strings.Repeat("Unbroken", 8)
	for i, provider := range []string{"modal", "runloop", "daytona", long} {
		for day := range 6 { // a seventh would fall outside the week just after midnight
			reportSandbox(key, time.Duration(day*24+2)*time.Hour, time.Hour, map[string]any{
				"provider": provider, "sandbox_id": fmt.Sprint(long, day), "size_class": "md",
				"metadata": map[string]string{"customer": "acme", long: long + long, "run": fmt.Sprint(i, "-", day)},
			})
		}
	}
	signedIn := server.Open(playwright.BrowserNewContextOptions{HasTouch: new(true)}).SignIn(email, apptest.Password)
	step := func(name, path string, test func(t *testing.T, tab *harness.Tab)) {
		t.Run(name, func(t *testing.T) {
			tab := signedIn.For(t)
			tab.Must(tab.Page.SetViewportSize(phoneWidth, phoneHeight))
			tab.Go(path)
			test(t, tab)
		})
	}
	const managed = "/autopilot/sandboxes?range=7d"
	chart := signedIn.Page.GetByRole("slider")
	tooltip := chart.Locator(".chart-tooltip:visible")

	step("arrow keys reach every column of the chart", managed, func(t *testing.T, tab *harness.Tab) {
		tab.Must(chart.Press("Home"))
		seen := map[string]bool{}
		for range 7 {
			spoken, err := chart.GetAttribute("aria-valuetext")
			require.NoError(t, err)
			day, _, _ := strings.Cut(spoken, ": $")
			tab.SeesIn(tooltip, day)
			requireOnScreen(t, tooltip)
			seen[day] = true
			tab.Must(chart.Press("ArrowRight"))
		}
		require.Len(t, seen, 7)

		tab.Must(chart.Press("Tab"))
		tab.Must(tab.Page.Keyboard().Press("Enter"))
		tab.SeesIn(tab.Field("Cost per day, as a table"), "Runloop", "$0.32")
	})

	step("a tap shows a column's figures", managed, func(t *testing.T, tab *harness.Tab) {
		tab.Must(chart.Tap())
		tab.SeesIn(tooltip, "Modal", "$0.24")
		requireOnScreen(t, tooltip)
		tab.Must(tab.Page.GetByText("Cost over time").Tap())
		visible, err := tooltip.Count()
		require.NoError(t, err)
		require.Zero(t, visible)
	})

	step("long names leave the costs in sight", managed, func(t *testing.T, tab *harness.Tab) {
		for _, card := range []string{"Cost by provider", "Cost by tag"} {
			tab.Must(tab.Card(card).Locator("tbody th").First().ScrollIntoViewIfNeeded())
			requireOnScreen(t, tab.Card(card).Locator("tbody td:last-child span").First())
		}
		tab.Must(tab.Page.GetByText("Show 16 more tags").Click())
		tab.Must(tab.Page.GetByText("Show as a table").Click())
		tab.Audit("sandboxes-long")
		tab.ClickIn(tab.Field("Group by"), long)
		tab.Click(long + long)
		tab.Audit("sandboxes-long-filtered")
		tab.Click("History")
		tab.Audit("sandbox-history-long")
	})

	step("choosing a tag shows the filter", managed, func(t *testing.T, tab *harness.Tab) {
		tab.Click("customer: acme")
		requireOnScreen(t, tab.Field("Remove filter customer: acme"))
	})

	step("Prices keeps the provider in view", "/settings/prices", func(t *testing.T, tab *harness.Tab) {
		row := tab.Card("Sandbox providers").Locator("tbody tr").First()
		tab.Must(row.Locator("td").Last().ScrollIntoViewIfNeeded())
		requireOnScreen(t, row.Locator("th"))
	})

	step("a table that is cut off has a shadow at its edge", "/settings/prices", func(t *testing.T, tab *harness.Tab) {
		table := tab.Card("Sandbox providers").Locator(":has(> table)")
		attachment, err := table.Evaluate(`(e) => getComputedStyle(e).backgroundAttachment`, nil)
		require.NoError(t, err)
		require.Equal(t, "local, scroll", attachment)
	})

	step("Compare neither applies nor loses another edit", "/autopilot/sandboxes/what-if", func(t *testing.T, tab *harness.Tab) {
		tab.Fill("From", "2026-01-02")
		tab.Fill("Providers", "modal, daytona")
		tab.Click("Compare")
		tab.Sees("would have saved")
		tab.Holds("From", "2026-01-02")
		require.NotContains(t, tab.Page.URL(), "from=")
	})
}
