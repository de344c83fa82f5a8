package e2e

import (
	"testing"
	"time"

	"github.com/playwright-community/playwright-go"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestAnAdminConfirmsAnOldPrice(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	server.SignedIn(email).Put("/api/v1/tenant/sandboxes/autopilot/rates",
		`{"provider":"rack","display_name":"Rack","as_of":"2025-12-01","usd_per_vcpu_hour":2,"usd_per_gib_hour":0,"billing_increment_ms":1000}`).Data()

	tab := server.Open().SignIn(email, apptest.Password)
	tab.Click("Prices")
	tab.Sees("Some of your own prices are over 90 days old.")
	tab.Audit("prices-old")
	tab.Click("Review Rack")
	tab.Check("This price is still right")
	tab.Click("Save rate")
	tab.Sees("Rate saved.")
	tab.Lacks("Some of your own prices")
}

func TestAnAdminPricesEveryRunAndUndoesARate(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	key := server.WithKey(server.NewKey(email))
	const cluster = "the research team's own cluster in the frankfurt data center"
	for _, start := range []map[string]any{
		{"provider": "vercel", "size_class": "md"},
		{"provider": "cloudflare", "size_class": "xl"},
		{"provider": "daytona", "size_class": "md", "gpu": "L4"},
		{"provider": cluster, "size_class": "md"},
	} {
		start["sandbox_id"] = "a"
		reportSandbox(key, 2*time.Hour, time.Hour, start)
	}
	tab := server.Open().SignIn(email, apptest.Password)
	unpriced := func(provider string) playwright.Locator {
		return tab.Card("Unpriced runs").Locator("li", playwright.LocatorLocatorOptions{HasText: provider})
	}
	waitForRepricing := func() { tab.Lacks("Reports mix old and new prices") }

	tab.Go("/autopilot/sandboxes/settings?providers=daytona,vercel,daytonna")
	tab.SeesIn(tab.Card("What if"), "daytonna", "3 runs are left out", "up to $0.18 less")
	tab.Audit("what-if-left-out")
	tab.Click("Price them")
	tab.Audit("prices-unpriced")

	tab.Must(unpriced("Cloudflare").GetByLabel("Dollars an hour").Fill("0,80"))
	tab.ClickIn(unpriced("Cloudflare"), "Set price")
	tab.SeesIn(unpriced("Cloudflare"), "Has a comma")
	tab.Must(unpriced("Cloudflare").GetByLabel("Dollars an hour").Fill("$0.80"))
	tab.ClickIn(unpriced("Cloudflare"), "Set price")
	tab.SeesIn(tab.Card("Your rates"), "xl at $0.80")

	tab.Click("Add a price for L4 GPUs")
	tab.Holds("GPU prices", "L4 = ")
	tab.Fill("GPU prices", "L4 = 1")
	tab.Click("Save rate")
	tab.Click("Add a rate for " + cluster)
	tab.Fill("Dollars per vCPU-hour", "0.02")
	tab.Click("Save rate")
	tab.Sees("write 0 if it is free")
	tab.Audit("prices-rate-refused")
	tab.Fill("Dollars per GiB-hour", "0.005")
	tab.Click("Save rate")
	waitForRepricing()
	tab.Go("/settings/prices")
	tab.Sees("No run is unpriced")

	tab.Click("Set how busy your CPU is on Vercel Sandbox")
	tab.Audit("prices-rate")
	tab.Click("Edit the rate for " + cluster)
	tab.Holds("Dollars per GiB-hour", "0.005")
	tab.Click("Remove the rate for " + cluster)
	tab.Audit("prices-remove")
	tab.Check("Keep past costs")
	tab.Click("Remove rate")
	tab.Sees("Past costs are unchanged", "No run is unpriced")

	tab.Click("Reprice past runs")
	tab.Select("Provider", cluster)
	tab.Audit("prices-reprice")
	tab.Click("Reprice")
	waitForRepricing()
	tab.Go("/settings/prices")
	tab.SeesIn(unpriced(cluster), "There are no prices for")
}
