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

const longJobKey = "integration-tests-against-every-supported-database-with-the-race-detector-on"

func TestADecisionOfTwentyJobsFitsOneScreen(t *testing.T) {
	t.Parallel()
	g, tab := followSetupSteps(t)
	g.server.SignedIn(apptest.Email(apptest.Org, account.Owner)).Put(ciPath+"/autopilot/providers", `{"provider":"ubicloud","connected":true}`).Data()

	jobs := []string{longJobKey + ": ubuntu-24.04"}
	for i := range 19 {
		jobs = append(jobs, fmt.Sprintf("job-%02d: ubuntu-24.04", i))
	}
	decision := "/autopilot/ci/history/" + g.route(map[string]string{"default": "ubuntu-24.04", "jobs": strings.Join(jobs, "\n")})["decision-id"]
	for i := range 55 {
		g.run(fmt.Sprintf("%s (shard %d)", longJobKey, i), "ubicloud-standard-2-ubuntu-2404", time.Minute)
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

	expand(tab, tab.Field("Level"), "One that is not listed")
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
