package e2e

import (
	"testing"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestAnAdminFindsAChangeInTheAuditLog(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	server.Run("bills", "import", harness.Root("handlers/billfile/testdata/github-legacy.csv"), "--org", apptest.Org)
	admin := apptest.NewClient(t, server.URL).SignIn(email, apptest.Password)
	admin.Put("/api/v1/tenant/ci/autopilot/providers", `{"provider":"warpbuild","daily_spend_cap":5}`).Data()

	for _, scripts := range []bool{true, false} {
		tab := server.Open(playwright.BrowserNewContextOptions{JavaScriptEnabled: &scripts}).SignIn(email, apptest.Password)
		tab.Click("Audit log")
		tab.Sees("Bill github-legacy.csv", "Command line", "Daily cap: No limit → $5")
		if scripts {
			tab.Audit("audit-log")
		}

		tab.Fill("Search", "daily cap")
		tab.Click("Filter")
		tab.Lacks("Bill github-legacy.csv")
		tab.Sees("Provider WarpBuild")
		require.Contains(t, tab.Page.URL(), "search=daily")

		tab.Click("Clear")
		tab.ClickIn(tab.Page.Locator("tr", playwright.PageLocatorOptions{HasText: "github-legacy.csv"}), "Command line")
		tab.Holds("Who", "Command line")
		tab.Lacks("Provider WarpBuild")
	}
}
