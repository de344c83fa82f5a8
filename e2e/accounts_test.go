package e2e

import (
	"net/http"
	"testing"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestAnOwnerInvitesAndRemovesAMember(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	owner := server.Open().SignIn(server.AddUser(account.Owner), apptest.Password)

	owner.Click("Members")
	owner.Fill("Email", "not an address")
	owner.Click("Create invitation")
	owner.Sees("Must be an email address")
	owner.Holds("Email", "not an address")
	owner.Fill("Email", " Analyst@Example.com ")
	owner.Click("Create invitation")
	link := owner.Snippet("Invitation link")
	owner.Audit("members")

	member := server.Open()
	member.Go(link)
	member.Audit("invitation")
	member.Fill("Choose a password", apptest.Password)
	member.Click("Join")
	member.Click("Organization")
	member.Sees("analyst@example.com · member", "Only admins and owners can change this")
	member.Click("Personal API Keys")
	member.Fill("Name", "Reports")
	member.Check("focus:read")
	member.Click("Create key")
	key := server.WithKey(member.Snippet("New key"))
	member.Audit("keys")
	require.Equal(t, apptest.Org, key.Get("/api/v1/tenant").Data()["name"])

	owner.Click("Members")
	owner.Click("Leave")
	owner.Sees("An organization needs an owner")
	owner.Click("Remove")
	owner.Sees("Removed.")
	key.Get("/api/v1/tenant").Refused(http.StatusUnauthorized)
	member.Click("Members")
	member.Sees("You were signed out")
	member.Audit("login")
}

func TestFormsWorkWithoutJavaScript(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	tab := server.Open(playwright.BrowserNewContextOptions{JavaScriptEnabled: new(false)})
	tab.SignIn(server.AddUser(account.Admin), apptest.Password)

	tab.Click("Organization")
	tab.Fill("Time zone", "Mars/Olympus")
	tab.Click("Save")
	tab.Sees("Must be an IANA time zone")
	tab.Fill("Time zone", "america/new york")
	tab.Click("Save")
	tab.Sees("Organization saved.")
	tab.Holds("Time zone", "America/New_York")
}

func TestAnUnreachableServerShowsAnErrorAndKeepsTheForm(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	tab := server.Open().SignIn(server.AddUser(account.Owner), apptest.Password)
	tab.Click("Account")
	tab.Audit("account")
	tab.Click("Organization")
	tab.Audit("organization")

	tab.Fill("Name", "Acme Labs")
	server.Kill()
	tab.Click("Save")
	tab.Sees("The server could not be reached")
	tab.Holds("Name", "Acme Labs")
	require.NotEmpty(t, tab.TakeErrors())
}
