package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/playwright-community/playwright-go"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/e2e/harness"
)

func TestABillLeadsToARateThatClosesTheGap(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	key := server.WithKey(server.NewKey(email))
	month := billing.MonthOf(time.Now().UTC()).Add(-1)

	// Twenty hours of Daytona's md list at $3.312, and the bill has a quarter off.
	for day, provider := range map[int]string{2: "daytona", 3: "daytona", 4: "e2b"} {
		start := month.Start(time.UTC).AddDate(0, 0, day-1).Add(time.Hour)
		reportSandbox(key, time.Since(start), 20*time.Hour, map[string]any{"provider": provider, "sandbox_id": fmt.Sprint(day), "size_class": "md"})
	}
	tab := server.Open().SignIn(email, apptest.Password)
	upload := func(name, csv string) {
		tab.Go("/autopilot/billing/bills")
		tab.Must(tab.Field("File").SetInputFiles([]playwright.InputFile{{Name: name, MimeType: "text/csv", Buffer: fmt.Appendf(nil, csv, month)}}))
		tab.Click("Import bill")
		tab.Sees("Imported 2 rows")
	}
	upload("daytona.csv", "provider,date,amount_usd\ndaytona,%[1]s-02,2.484\ndaytona,%[1]s-03,2.484\n")
	upload("github.csv", "date,product,sku,quantity,unit_type,applied_cost_per_quantity,gross_amount,discount_amount,net_amount,organization,repository,workflow_path\n"+
		"%[1]s-02,actions,actions_linux,1000,minutes,0.006,6,1,5,acme,api,.github/workflows/ci.yml\n"+
		"%[1]s-03,actions,actions_linux,500,minutes,0.006,3,3,0,acme,docs,.github/workflows/links.yml\n")

	page := "/autopilot/billing/reconciliation?month=" + string(month)
	tab.Go(page)
	tab.SeesIn(tab.Card("Daytona"), "The bill is $1.66 less than the estimate", "A discount of 25% would close the gap")
	tab.Must(tab.Page.Locator(`[data-cause="price"] summary`).Click())
	tab.Audit("reconciliation")

	tab.Click("Review this rate")
	tab.Holds("Discount, in percent", "25")
	tab.Click("Save rate")
	tab.Sees("Rate saved.")
	tab.Lacks("Reports mix old and new prices")
	tab.Go(page)
	tab.SeesIn(tab.Card("Daytona"), "The bill agrees with the estimate")
	tab.Lacks("Review this rate")

	tab.Go("/autopilot/ci/opportunities")
	tab.Sees("This is a first estimate", "$3.96", "nothing was billed")
	tab.Audit("first-estimate")
}
