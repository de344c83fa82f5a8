package e2e

import (
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
	"autopilot/e2e/harness"
	"autopilot/views/format"
)

func TestSandboxesOnTheDemo(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Demo()
	key := server.WithKey(server.Printed(`API key: +(\S+)`))
	signedIn := server.Open().SignIn(server.Printed(`Email: +(\S+)`), server.Printed(`Password: +(\S+)`))
	step := func(name string, test func(t *testing.T, tab *harness.Tab)) {
		t.Run(name, func(t *testing.T) {
			tab := signedIn.For(t)
			tab.Go("/autopilot/sandboxes")
			test(t, tab)
		})
	}

	step("the Overview", func(t *testing.T, tab *harness.Tab) {
		tab.Click("Overview")
		tab.Sees("so far, and is heading for about $")
		tab.SeesIn(tab.Card("Budgets"), "5 budgets in all")
		tab.SeesIn(tab.Card("Next actions"), "End 1 forgotten sandbox", "Route sample/search › integration.yml")
		tab.SeesIn(tab.Card("Spending right now"), "by customer")
		tab.SeesIn(tab.Card("Open alerts"), "forgotten")
		tab.Audit("overview")

		tab.ClickTile("This month")
		ciCost := tab.Card("By product").Locator("tr:has-text('CI') td a").First()
		shown := tab.Text(ciCost)
		tab.Must(ciCost.Click())
		tab.Sees("Routing cost")
		require.InDelta(t, tileDollars(t, tab, "Estimated cost"), dollars(t, shown), 0.01)
	})

	step("the audit log", func(_ *testing.T, tab *harness.Tab) {
		tab.Click("Audit log")
		tab.Sees("Signed in with a password", "Voided", "finance@example.com")
		tab.Audit("audit-log-demo")
	})

	step("CI opportunities", func(_ *testing.T, tab *harness.Tab) {
		tab.Go("/autopilot/ci/opportunities")
		tab.SeesIn(tab.Card("Workflows worth routing"), "integration.yml", "Ubicloud")
		tab.Audit("ci-opportunities")

		tab.Go("/autopilot/ci/opportunities?repository=sample/search&workflow_path=integration.yml")
		tab.Sees("How integration.yml saves", "instead of ubuntu-latest-16-cores")
		tab.Audit("ci-opportunities-workflow")
	})

	step("every view", func(_ *testing.T, tab *harness.Tab) {
		tab.Sees("Sample data.", "Outside this period: 1 capped run")
		tab.SeesIn(tab.Field("Totals"), "↑", "up to $")
		tab.SeesIn(tab.Card("Cost by tag"), "agent: coder")
		tab.Audit("sandboxes")
		tab.ClickIn(tab.Field("Group by"), "customer")
		tab.SeesIn(tab.Card("Cost by tag"), "Untagged", "Total")
		tab.Audit("sandboxes-grouped")
		tab.Click("Next page")
		tab.Sees("Values 51 to")
		tab.Fill("Part of a value", "Lumen")
		tab.Click("Find")
		tab.SeesIn(tab.Card("Cost by tag"), "lumen-health", "Other values")
		tab.Click("Providers")
		tab.SeesIn(tab.Card("Start times and failures"), "Daytona")
		tab.Audit("sandbox-providers")
		tab.Click("Settings")
		tab.Audit("sandbox-settings")
		tab.Click("What if")
		tab.Holds("Providers", "modal, namespace, northflank, daytona, vercel, runloop, e2b")
		tab.SeesIn(tab.Card("What if"), "Cheapest", "Balanced", "Fastest")
		tab.Audit("sandbox-what-if")
		// The demo turns routing on after its first weeks, so those are the ones that it would have made cheaper.
		tab.Fill("From", time.Now().AddDate(0, 0, -55).Format(time.DateOnly))
		tab.Fill("To", time.Now().AddDate(0, 0, -45).Format(time.DateOnly))
		tab.Click("Apply")
		tab.SeesIn(tab.Card("What if"), "would have saved", " less")
		tab.Click("30 days")
		tab.Click("History")
		tab.Audit("sandbox-history")
		tab.Click("Next page")
		tab.Sees("First page")
	})

	step("every kind of life", func(_ *testing.T, tab *harness.Tab) {
		for query, text := range map[string]string{
			"state=paused":                       "run 2",
			"capped=true":                        "If it is still running",
			"unpriced=true&provider=daytona":     "Its GPU was reported with no type",
			"tag_key=agent&tag_value=trainer":    "1 × H100",
			"tag_key=agent&tag_value=dev-server": "Expired",
			"tag_key=agent&tag_value=crawler":    "Running",
		} {
			tab.Go("/autopilot/sandboxes/history?" + query)
			tab.SeesIn(tab.Page.Locator("tbody"), text)
		}
	})

	step("the most expensive customer's CSV is two clicks away", func(t *testing.T, tab *harness.Tab) {
		var report struct{ Groups []struct{ Value string } }
		key.For(t).Get(sandboxesAPI + "/autopilot/report?basis=accrued&group_by=customer").Into(&report)
		customer := report.Groups[0].Value

		tab.Click("customer: " + customer)
		rows := download(t, tab, "Export CSV")
		var sum pricing.Money
		for _, row := range rows[1:] {
			require.Contains(t, row[slices.Index(rows[0], "tags")], `"customer":"`+customer+`"`)
			var cost pricing.Money
			if cell := row[slices.Index(rows[0], "period_cost_usd")]; cell != "" {
				require.NoError(t, cost.UnmarshalJSON([]byte(cell)))
			}
			sum += cost
		}
		tab.SeesIn(tab.Field("Totals"), "; "+format.Count(len(rows)-1)+" runs")
		// Running sandboxes go on costing between the page and the download.
		require.InEpsilon(t, tileDollars(t, tab, "Estimated cost"), sum.Dollars(), 0.01)
	})

	step("a discount changes the order", func(t *testing.T, tab *harness.Tab) {
		tab.Click("Prices")
		tab.Audit("prices")
		list := tab.Card("Sandbox providers").Locator("th[scope=row]").First()
		require.NotContains(t, tab.Text(list), "Modal")
		require.Equal(t, []string{"daytona", "modal"}, routeMD(key.For(t), "modal", "daytona").Order)

		tab.Fill("Provider", "Modal")
		tab.Click("Set a rate")
		tab.Fill("Discount, in percent", "180")
		tab.Click("Save rate")
		tab.Sees("Must be from 0 to 100")
		tab.Holds("Discount, in percent", "180")
		tab.Fill("Discount, in percent", "80%")
		tab.Click("Save rate")
		tab.SeesIn(list, "Modal", "80% off")
		require.Equal(t, []string{"modal", "daytona"}, routeMD(key.For(t), "modal", "daytona").Order)
	})

	step("Unpriced leads to a price, which is applied to the past", func(t *testing.T, tab *harness.Tab) {
		require.NotEqual(t, "0", tab.Tile("Unpriced"))
		tab.ClickTile("Unpriced")
		tab.ClickIn(tab.Card("Unpriced runs").Locator("li:has-text('own-cluster')").First(), "Add a rate for own-cluster")
		tab.Fill("Dollars per vCPU-hour", "$0.02")
		tab.Fill("Dollars per GiB-hour", "0.005")
		tab.Click("Save rate")
		tab.SeesIn(tab.Card("Your rates"), "own-cluster", "Own price")
		tab.Lacks("Reports mix old and new prices")
		tab.Lacks("There are no prices for own-cluster")
		tab.Audit("prices-own")
		tab.Go("/autopilot/sandboxes?provider=own-cluster")
		require.Equal(t, "0", tab.Tile("Unpriced"))
	})
}

func download(t *testing.T, tab *harness.Tab, link string) [][]string {
	t.Helper()
	file, err := tab.Page.ExpectDownload(func() error {
		tab.Click(link)
		return nil
	})
	require.NoError(t, err)
	path, err := file.Path()
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	return rows
}

func tileDollars(t *testing.T, tab *harness.Tab, label string) float64 {
	t.Helper()
	return dollars(t, tab.Tile(label))
}

func dollars(t *testing.T, text string) float64 {
	t.Helper()
	var amount pricing.Money
	require.NoError(t, amount.UnmarshalJSON([]byte(strings.NewReplacer("$", "", ",", "").Replace(text))))
	return amount.Dollars()
}
