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
)

const (
	longJobKey  = "integration-tests-against-every-supported-database-with-the-race-detector-on"
	movedRunner = "ubicloud-standard-2-ubuntu-2404"
)

func connectUbicloud(g *gitHub) {
	owner := g.server.SignedIn(apptest.Email(apptest.Org, account.Owner))
	owner.Put(ciPath+"/autopilot/providers", `{"provider":"ubicloud","connected":true}`).Data()
}

func TestADecisionOfTwentyJobsFitsOneScreen(t *testing.T) {
	t.Parallel()
	g, tab := followSetupSteps(t)
	connectUbicloud(g)

	jobs := []string{longJobKey + ": ubuntu-24.04"}
	for i := range 19 {
		jobs = append(jobs, fmt.Sprintf("job-%02d: ubuntu-24.04", i))
	}
	outputs := g.route(map[string]string{"default": "ubuntu-24.04", "jobs": strings.Join(jobs, "\n")})
	decision := "/autopilot/ci/history/" + outputs["decision-id"]
	for i := range 55 {
		g.run(fmt.Sprintf("%s (shard %d)", longJobKey, i), movedRunner, time.Minute)
	}

	tab.Go(decision)
	tab.Audit("ci-decision-of-twenty")
	fits, err := tab.Page.Evaluate(`document.documentElement.scrollHeight <= innerHeight`)
	require.NoError(t, err)
	require.Equal(t, true, fits)

	expand(tab, tab.Card("Jobs"), longJobKey)
	expand(tab, tab.Card("What the run cost"), "55 jobs reported")
	tab.Click("Next page")
	tab.Sees("First page")
	expand(tab, tab.Card("Jobs"), longJobKey)
	tab.Audit("ci-decision-opened")

	plain := g.server.Open(playwright.BrowserNewContextOptions{JavaScriptEnabled: new(false)})
	plain.SignIn(apptest.Email(apptest.Org, account.Owner), apptest.Password).Go(decision)
	plain.Lacks("Chosen")
	expand(plain, plain.Card("Jobs"), "job-07")
	plain.Sees("Chosen")

	tab.Go("/autopilot/ci")
	tab.Sees("19 jobs count at an estimate.")
	tab.ClickIn(tab.Card("Cost by repository"), "acme/api")
	tab.Holds("Repository", "acme/api")
	tab.Audit("ci-overview-of-a-repository")
	tab.Click("See this repository's decisions")
	tab.SeesIn(tab.Card("Decisions"), "and 14 more")
}

func TestAMistypedLevelOffersNoFormAndResumeKeepsToItsLevel(t *testing.T) {
	t.Parallel()
	_, tab, _ := openCI(t, "/settings")
	tab.Click("1 day")
	tab.Sees("Routing paused for the organization until")

	expand(tab, tab.Field("Level"), "Add a repository or workflow")
	tab.Fill("Repository name or address", "api")
	tab.Click("Open")
	tab.Sees("Must be written owner/name")
	tab.Lacks("1 hour")
	tab.Lacks("Resume now")
	tab.Audit("ci-invalid-level")

	tab.Fill("Repository name or address", "acme/api")
	tab.Click("Open")
	tab.Click("1 hour")
	tab.Sees("Routing is paused for acme/api", "Routing is paused for the organization")
	tab.Audit("ci-paused-twice")
	tab.Click("Resume now")
	tab.Sees("Pause lifted for acme/api. The organization's pause still holds")
	tab.Lacks("Resume now")
}

func TestAnAdminPinsAJobAndAssignsOneThatFitsSeveralKeys(t *testing.T) {
	t.Parallel()
	g, tab := followSetupSteps(t)
	connectUbicloud(g)
	inputs := map[string]string{"default": "ubuntu-24.04", "jobs": "api: ubuntu-24.04\nweb: ubuntu-24.04"}
	decision := g.route(inputs)["decision-id"]
	g.run("Server tests against every supported database, with the <b>race detector</b> on", movedRunner, 20*time.Minute)
	g.run("Browser tests", movedRunner, time.Minute)

	tab.Go("/autopilot/ci/history/" + decision)
	expand(tab, tab.Card("Jobs"), "web")
	tab.Click("Pin to its default")
	tab.Sees("Pinned web to its default.", "Pinned now")
	tab.Audit("ci-decision-pinned")

	tab.Go("/autopilot/ci?repository=acme/api&workflow_path=ci.yml")
	tab.Sees("2 jobs fit several keys")
	tab.Click("See which")
	tab.Must(playwright.NewPlaywrightAssertions().Locator(tab.Page.Locator("#ambiguous-jobs")).ToBeInViewport())
	browserTests := tab.Page.GetByRole("form", playwright.PageGetByRoleOptions{Name: "browser tests"})
	tab.ClickIn(browserTests, "Assign")
	tab.SeesIn(browserTests, "Choose the key that this job has")
	tab.Audit("ci-ambiguous-jobs")
	_, err := browserTests.GetByLabel("Its key").SelectOption(playwright.SelectOptionValues{Values: &[]string{"web"}})
	tab.Must(err)
	tab.ClickIn(browserTests, "Assign")
	tab.SeesIn(tab.Field("Assigned jobs"), "browser tests", "web")

	tab.Click("Pin")
	tab.Sees("Must be the job's key")
	tab.Fill("Job key", "apii")
	tab.Click("Pin")
	tab.SeesIn(tab.Card("Pinned jobs"), "apii", "No recent request has this key")
	tab.Audit("ci-pins-and-assignments")
	require.JSONEq(t, `{"api":"`+movedRunner+`","web":"ubuntu-24.04"}`, g.route(inputs)["runners"])

	tab.ClickIn(tab.Page.Locator("#pins li", playwright.PageLocatorOptions{HasText: "web"}), "Unpin")
	tab.Sees("Unpinned web.")
	require.JSONEq(t, `{"api":"`+movedRunner+`","web":"`+movedRunner+`"}`, g.route(inputs)["runners"])
	tab.Click("Remove")
	tab.Sees("Assignment removed.", "2 jobs fit several keys")
}
