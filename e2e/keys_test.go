package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestProductionOutlastsThePersonWhoMadeItsKeys(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Admin)
	admin := server.Open().SignIn(email, apptest.Password)
	create := func(name string, choices ...string) *apptest.Client {
		admin.Fill("Name", name)
		for _, choice := range choices {
			admin.Check(choice)
		}
		admin.Click("Create key")
		admin.SeesIn(admin.Card("All keys"), name)
		return server.WithKey(admin.Snippet("New key"))
	}

	admin.Click("API keys")
	admin.Fill("Last day", time.Now().AddDate(0, 0, 3).Format(time.DateOnly))
	terraform := create("Terraform", "settings:write")
	agents := create("Agents", "You", "sandbox:route")
	laptop := create("Laptop", "You", "focus:read")
	admin.SeesIn(admin.Card("All keys"), "Last day")
	admin.Audit("keys-of-an-admin")
	terraform.Put("/api/v1/tenant/sandboxes/autopilot/settings", `{"enabled":true}`).Data()

	owner := server.Open(playwright.BrowserNewContextOptions{JavaScriptEnabled: new(false)}).SignIn(server.AddUser(account.Owner), apptest.Password)
	owner.Click("Members")
	owner.Click("Remove")
	owner.Sees("Remove "+email+"?", "These keys will stop working", "Laptop")
	owner.Check("Keep Agents")
	meanwhile := create("Made meanwhile", "You", "ci:route")
	owner.Click("Remove now")
	owner.Sees("Keep Made meanwhile", "nothing was done")
	meanwhile.Get("/api/v1/tenant").Data()
	owner.Click("Remove now")
	owner.Sees("Removed "+email, "These keys no longer work", "now the organization's", "Terraform")

	terraform.Get("/api/v1/tenant").Data()
	agents.Get("/api/v1/tenant").Data()
	laptop.Get("/api/v1/tenant").Refused(http.StatusUnauthorized)
}

func TestTheCommandLineMakesAKeyOfTheOrganization(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	member := server.AddUser(account.Member)
	create := func(flags ...string) (string, error) {
		return server.Try("", append([]string{"key", "create", "--scopes", "Settings:Write, audit:read"}, flags...)...)
	}

	secret, err := create("--org", " ACME ", "--expires", "90d")
	require.NoError(t, err)
	server.WithKey(strings.TrimSpace(secret)).Put("/api/v1/tenant/sandboxes/autopilot/settings", `{"enabled":true}`).Data()

	output, err := server.Command("key", "create", "--scopes", "ci:route", "--org", "Acme", "--expires", "2099-01-03").CombinedOutput()
	require.NoError(t, err)
	require.Contains(t, string(output), "Its last day is Jan 3, 2099 (UTC).")

	_, err = create("--org", "Acmee")
	require.ErrorContains(t, err, "no organization named")
	_, err = create("--org", "Acme", "--email", "")
	require.ErrorContains(t, err, "no user")
	_, err = create("--org", "Acme", "--email", member)
	require.ErrorContains(t, err, "Only an admin")
}
