package e2e

import (
	"testing"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestBillsAreUploadedTypedAndRemoved(t *testing.T) {
	t.Parallel()
	const billsPage = "/autopilot/billing/bills"
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	printed := server.Run("bills", "import", harness.Root("handlers/billfile/testdata/github-legacy.csv"), "--org", apptest.Org)
	require.Contains(t, printed, "$20.32 before discounts")

	tab := server.Open().SignIn(email, apptest.Password)
	upload := func(tab *harness.Tab, text string) {
		tab.Go(billsPage)
		tab.Must(tab.Field("File").SetInputFiles([]playwright.InputFile{{Name: "november.csv", MimeType: "text/csv", Buffer: []byte(text)}}))
		tab.Click("Import bill")
	}
	upload(tab, "provider,date,amount_usd\ne2b,03/11/2026,5\n")
	tab.Sees("Row 2", "could be day first or month first")

	plain := server.Open(playwright.BrowserNewContextOptions{JavaScriptEnabled: new(false)}).SignIn(email, apptest.Password)
	upload(plain, "provider,date,amount_usd\ne2b,03/11/2026,5\ne2b,23/11/2026,1234.50\n")
	require.Contains(t, plain.Page.URL(), "/autopilot/billing/reconciliation?month=2026-11")

	tab.Go(billsPage)
	tab.Fill("Provider", "Vercel Sandbox")
	tab.Fill("Total in US dollars", "1,250")
	tab.Click("Save total")
	tab.Sees("ould have decimals or thousands")
	tab.Holds("Provider", "Vercel Sandbox")
	tab.Sees("november.csv", "github-legacy.csv", "before discounts")
	tab.Audit("bills")

	tab.ClickIn(tab.Page.Locator("tr", playwright.PageLocatorOptions{HasText: "november.csv"}), "Remove")
	tab.Sees("Bill removed.")
	tab.Lacks("november.csv")
}
