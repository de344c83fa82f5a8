package e2e

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

const ciPath = "/api/v1/tenant/ci"

// openCI signs an owner in to a new server, at one view of the CI tab.
func openCI(t *testing.T, view string) (*harness.Server, *harness.Tab, *apptest.Client) {
	installation := harness.Install(t)
	owner := installation.AddUser(account.Owner)
	server := installation.Serve()
	tab := server.Open().SignIn(owner, apptest.Password)
	tab.Go("/autopilot/ci" + view)
	return server, tab, server.SignedIn(owner)
}

func expand(tab *harness.Tab, within playwright.Locator, summary string) {
	tab.Must(within.Locator("summary", playwright.LocatorLocatorOptions{HasText: summary}).Click())
}

func inEffect(tab *harness.Tab, setting string) playwright.Locator {
	return tab.Page.Locator("#setting-" + setting + " [data-effective]")
}

func tryJob(tab *harness.Tab, label string) (runner string) {
	tab.Click("Settings")
	tab.Fill("Label it uses today", label)
	tab.Click("Try it")
	return tab.Text(tab.Page.Locator("#trial-answer [data-runner]"))
}

func TestAWorkflowInheritsWhatItsRepositoryOverrides(t *testing.T) {
	t.Parallel()
	_, tab, _ := openCI(t, "/settings")
	tab.Select("Policy", "Cheapest")
	tab.Fill("Maximum vCPUs", "8")
	tab.Click("Save")
	tab.SeesIn(inEffect(tab, "policy"), "Cheapest", "set here")

	expand(tab, tab.Field("Level"), "Add a repository or workflow")
	tab.Fill("Repository name or address", "acme")
	tab.Click("Open")
	tab.Sees("Must be written owner/name")
	tab.Fill("Repository name or address", " https://github.com/Acme/API ")
	tab.Click("Open")
	tab.SeesIn(inEffect(tab, "policy"), "Cheapest", "from the organization")
	tab.Select("Policy", "Fastest")
	tab.Check("Linux")
	tab.Fill("Maximum vCPUs", "lots")
	tab.Click("Save")
	tab.Sees("Must be a number.")
	tab.Holds("Policy", "fastest")
	allowNone := tab.Field("Allowed operating systems").GetByLabel("Allow none")
	tab.Must(allowNone.Check())
	tab.Fill("Maximum vCPUs", "0")
	tab.Click("Save")
	tab.Sees("Must be at least 1", "keep one or the other")
	tab.Must(allowNone.Uncheck())
	tab.Fill("Maximum vCPUs", "16")
	tab.Must(tab.Field("Maximum vCPUs").Press("Enter"))
	tab.SeesIn(inEffect(tab, "max_cores"), "8", "from the organization", "Overridden by a wider level")
	tab.SeesIn(tab.Card("Levels that override something"), "Organization", "acme/api", "Fastest", "Linux")
	tab.SeesIn(tab.Card("Recent changes"), apptest.Email(apptest.Org, account.Owner), "Policy: Inherited → Fastest")

	expand(tab, tab.Field("Level"), "Add a repository or workflow")
	tab.Fill("Repository name or address", "acme/api")
	tab.Fill("Workflow file", "ci.yml")
	tab.Click("Open")
	tab.Sees("Settings: acme/api › ci.yml")
	tab.SeesIn(inEffect(tab, "policy"), "Fastest", "from the repository")

	tab.Select("Workflow", "All workflows")
	tab.Click("Inherit Policy")
	tab.SeesIn(inEffect(tab, "policy"), "Cheapest", "from the organization")
	tab.SeesIn(inEffect(tab, "allowed_os"), "Linux", "set here")

	tab.Select("Repository", "Whole organization")
	tab.Click("1 hour")
	tab.Select("Repository", "acme/api")
	tab.Sees("Routing is paused for the organization")
	tryJob(tab, "ubuntu-latest")
	tab.SeesIn(tab.Card("Try a job"), "Routing is paused")
	tab.Audit("ci-settings-paused")
	tab.Lacks("Resume now")
	tab.Click("the organization's settings")
	tab.Click("Resume now")
	tab.Lacks("Routing is paused")
	tab.SeesIn(inEffect(tab, "max_cores"), "8", "set here")
}

func TestBlocksAndCapsChangeWhereAJobGoes(t *testing.T) {
	t.Parallel()
	_, tab, api := openCI(t, "/providers")
	tab.Sees("for the whole 6 hours", "New accounts have premium runners on")
	tab.ClickIn(tab.Card("Ubicloud"), "Connect")
	tab.ClickIn(tab.Card("Blacksmith"), "Connect")
	require.Equal(t, "ubicloud-standard-2-ubuntu-2404", tryJob(tab, "Ubuntu-24.04"))

	tab.Click("Runners")
	tab.Fill("Search runners", "standard-2- 24.04")
	tab.Click("Find")
	tab.Select("Architecture", "x86_64")
	tab.Sees("1 runner")
	tab.Check("Check every Ubicloud runner")
	tab.Click("Block")
	tab.Sees("1 runner blocked.", "1 blocked")
	tab.Audit("ci-runners")
	require.Equal(t, "ubicloud-premium-2-ubuntu-2404", tryJob(tab, "ubuntu-24.04"))
	tab.SeesIn(tab.Card("Try a job"), "Blocked", "Costs more")
	tab.Audit("ci-try-a-job")

	tab.Click("Providers")
	ubicloud := tab.Card("Ubicloud")
	expand(tab, ubicloud, "Limits and access")
	tab.Must(ubicloud.GetByLabel("Daily cap, in dollars").Fill("$0.015"))
	tab.ClickIn(ubicloud, "Save limits")
	for _, expected := range []string{"ubicloud-premium-2-ubuntu-2404", "blacksmith-2vcpu-ubuntu-2404"} {
		require.Equal(t, expected,
			api.Post(ciPath+"/route", map[string]any{"repository": "acme/api", "default": "ubuntu-24.04"}).Data()["runner"])
	}
	tab.Click("Providers")
	tab.SeesIn(ubicloud, "$0.01 of $0.015", "Connected")
	tab.Audit("ci-providers")
	tryJob(tab, "ubuntu-24.04")
	tab.SeesIn(tab.Card("Try a job"), "Its provider is at the daily spend cap")
}

func TestABadLabelKeepsTheFormAndSavesNothing(t *testing.T) {
	t.Parallel()
	_, tab, api := openCI(t, "/runners")
	const typed = "warp-ubuntu-latest-x64-4x\n<b>big-box</b>"
	tab.Fill("Labels", typed)
	tab.Click("Allow these")
	tab.Sees(`"<b>big-box</b>" is no label`)
	tab.Holds("Labels", typed)
	require.NotContains(t, api.Get(ciPath+"/autopilot/labels").Body, "warp")

	tab.Fill("Labels", " WARP-ubuntu-latest-x64-4x,\r\n")
	tab.Click("Allow these")
	tab.Sees("1 runner allowed.", "warp-ubuntu-latest-x64-4x")
}

func TestAMemberReadsAndSuggestsAndAnAdminAddsTheProvider(t *testing.T) {
	t.Parallel()
	server, owner, api := openCI(t, "/providers")
	email := server.AddUser(account.Member)
	member := server.Open().SignIn(email, apptest.Password)
	for _, view := range []string{"settings", "runners", "setup", "providers"} {
		member.Go("/autopilot/ci/" + view)
		writable, err := member.Page.Locator(`main form[method=post]:not([action*="suggestions?"]) :is(button, select, input, textarea):enabled:not([hidden], [type=hidden])`).Count()
		require.NoError(t, err)
		require.Zero(t, writable, view)
		require.Contains(t, server.SignedIn(email).Get("/autopilot/ci/"+view).Body, "Only admins and owners can change this")
	}
	require.Equal(t, http.StatusForbidden, server.SignedIn(email).Post("/autopilot/ci/settings", url.Values{"enabled": {"false"}}).Status)
	require.Contains(t, api.Get(ciPath+"/autopilot/settings").Body, `"enabled":true`)

	member.Fill("Provider", "Our Rack")
	member.Fill("Why, or a link to its prices", "<i>It is paid for</i>")
	member.Click("Suggest")
	owner.Click("Providers")
	owner.SeesIn(owner.Card("Suggest a provider"), "our-rack", "<i>It is paid for</i>", email)
	owner.Click("Add")
	owner.Holds("Provider name", "our-rack")
	for label, value := range map[string]string{
		"Runner label": "rack-4", "Dollars a minute": "0.001", "Memory, in GiB": "16",
	} {
		owner.Fill(label, value)
	}
	owner.Click("Save runner")
	owner.Sees("That did not go through.")
	owner.Audit("ci-own-runner-refused")
	owner.Select("Image", "ubuntu-24.04")
	owner.Select("Its operating system", "Linux")
	owner.Select("Its architecture", "x86_64")
	owner.Fill("vCPUs", "4")
	owner.Click("Save runner")
	owner.Click("Providers")
	owner.Lacks("It is paid for")
	owner.ClickIn(owner.Card("our-rack"), "Connect")
	require.Equal(t, "rack-4", tryJob(owner, "ubuntu-24.04"))
}

func TestTheDemoFillsTheCITab(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Demo()
	tab := server.Open().SignIn(server.Printed(`Email: +(\S+)`), server.Printed(`Password: +(\S+)`))
	tab.Click("CI")
	require.Regexp(t, `^\$\d\d`, tab.Tile("Saved"))
	tab.Sees("Routing costs more than it saves", "sample/docs")
	tab.Audit("ci-overview")

	tab.ClickIn(tab.Card("Cost by repository"), "sample/web")
	tab.Click("See this repository's decisions")
	tab.SeesIn(tab.Card("Decisions"), "Set in Git")
	require.NotContains(t, tab.Text(tab.Card("Decisions")), "sample/api")
	tab.Audit("ci-history")
	tab.Select("Repository", "Whole organization")
	firstPage := tab.Text(tab.Card("Decisions"))
	tab.Click("Next page")
	require.NotEqual(t, firstPage, tab.Text(tab.Card("Decisions")))

	tab.ClickIn(tab.Page.Locator("main"), "Overview")
	tab.ClickTile("Unpriced")
	tab.Click("Price their runners")
	tab.Click("gpu-pool")
	tab.Holds("Runner label", "gpu-pool")
}
