package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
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
	member.Click("API keys")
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
	owner.Sees("Keep Reports")
	owner.Audit("removal")
	owner.Click("Remove now")
	owner.Sees("Removed analyst@example.com.")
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

func TestAnOwnerConfirmsTheirOwnDemotion(t *testing.T) {
	t.Parallel()
	for name, hasScripts := range map[string]bool{"with JavaScript": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			server := harness.Install(t).Serve()
			email := server.AddUser(account.Owner)
			server.AddUserTo(apptest.Org, "other@example.com", account.Owner)
			tab := server.Open(playwright.BrowserNewContextOptions{JavaScriptEnabled: &hasScripts}).SignIn(email, apptest.Password)
			tab.Click("Members")
			tab.Fill("Email", "heir@example.com")
			tab.Select("Role", "Owner")
			tab.Click("Create invitation")
			demote := func() {
				tab.Select("Role of "+email, "Admin")
				tab.ClickIn(rowOf(tab, email), "Change")
				tab.Sees("Stop being an owner?", "heir@example.com, as an owner")
			}

			demote()
			tab.Click("Cancel")
			tab.Holds("Role of "+email, "owner")
			demote()
			tab.Click("Make me an admin")
			tab.Sees(email + " is now an admin")
			tab.Lacks("heir@example.com")
		})
	}
}

func rowOf(tab *harness.Tab, email string) playwright.Locator {
	return tab.Card("People").Locator("tr", playwright.LocatorLocatorOptions{HasText: email})
}

func TestTheSwitcherNamesWhatIsShown(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	server.AddUserTo("Beta", email, account.Owner)
	tab := server.Open().SignIn(email, apptest.Password)
	shows := func(org string) {
		t.Helper()
		tab.Holds("Name", org)
		tab.IsIn(org)
	}

	tab.Click("Organization")
	tab.SwitchTo("Beta")
	shows("Beta")
	tab.SwitchTo(apptest.Org)
	shows(apptest.Org)
	tab.Back()
	shows("Beta")
	tab.Back()
	shows(apptest.Org)
}

func TestLeavingOrBeingRemovedKeepsTheOtherOrganizations(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	owner := server.AddUser(account.Owner)
	email := server.AddUser(account.Member)
	server.AddUserTo("Beta", email, account.Member)
	server.AddUserTo("Gamma", email, account.Member)
	tab := server.Open().SignIn(email, apptest.Password)
	tab.IsIn(apptest.Org)

	remover := server.Open().SignIn(owner, apptest.Password)
	remover.Click("Members")
	remover.Click("Remove")
	remover.Sees("Removed " + email)
	tab.Click("Members")
	tab.Sees("You are not in this organization")
	tab.Audit("outside-organization")
	tab.Go("/api/v1/tenant/sandboxes/autopilot/export.csv?org=gone")
	tab.Click("Go to your organization")
	tab.IsIn("Beta")

	var unloadWarnings atomic.Int32
	tab.Page.OnDialog(func(dialog playwright.Dialog) {
		if dialog.Type() == "beforeunload" {
			unloadWarnings.Add(1)
		}
	})
	tab.Click("Members")
	tab.Click("Leave")
	tab.Sees("You left Beta, and are now in Gamma.")
	tab.Click("AutoPilot")
	tab.IsIn("Gamma")

	tab.Click("Members")
	tab.Click("Leave")
	tab.Sees("You left Gamma. You are in no other organization")
	tab.Lacks("Sign out")
	require.Zero(t, unloadWarnings.Load(), "a save that has been answered does not hold the page")
}

func TestLongNamesFitEveryAccountPage(t *testing.T) {
	t.Parallel()
	org := "Intercontinental" + strings.Repeat("Widgetworks", 4) + " Research and Development Holdings"
	domain := "@" + strings.Repeat("subdivision", 4) + ".example.com"
	email := "maximiliana.featherstonehaugh" + domain
	server := harness.Install(t).Serve()
	tab := server.Open()
	tab.Go(server.Printed(`(\S+/setup/\S+)`))
	tab.Audit("long-setup")
	tab.Fill("Organization", org)
	tab.Fill("Email", email)
	tab.Fill("Password", apptest.Password)
	tab.Click("Create organization")
	tab.IsIn(org)
	server.AddUserTo(org, "colleague"+domain, account.Owner)
	server.AddUserTo("Another "+org[:60], email, account.Member)
	audit := func(name string) {
		t.Helper()
		tab.Audit("long-" + name)
		tab.ShowsWhole("header *, main [role=group]")
	}

	tab.Click("Members")
	tab.Fill("Email", "newcomer"+domain)
	tab.Click("Create invitation")
	invitation := tab.Snippet("Invitation link")
	audit("members")
	tab.Select("Role of "+email, "Member")
	tab.ClickIn(rowOf(tab, email), "Change")
	audit("demotion")

	tab.Click("API keys")
	tab.Fill("Name", org)
	for _, scope := range account.Scopes {
		tab.Check(string(scope))
	}
	tab.Click("Create key")
	audit("keys")
	tab.Click("Account")
	audit("account")
	tab.Click("Organization")
	tab.Must(tab.Page.Locator("#organization summary").Click())
	audit("organization")

	tab.Go("/settings/" + strings.Repeat("nothing", 20))
	audit("not-found")
	require.Len(t, tab.TakeErrors(), 1, "the 404")
	tab.Go(invitation)
	audit("invitation")
}
