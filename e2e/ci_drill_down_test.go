package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestClickingLeadsFromTheOrganizationDownToARun(t *testing.T) {
	t.Parallel()
	g, tab := followSetupSteps(t)
	connectUbicloud(g)
	g.route(map[string]string{"default": "ubuntu-24.04", "jobs": "test: ubuntu-24.04"})
	g.run("test (linux)", movedRunner, 4*time.Minute)
	g.run("test (<b>bsd</b> 🚀)", movedRunner, 8*time.Minute)
	g.run(longJobKey, "ubuntu-24.04", time.Minute)

	tab.Go("/autopilot/ci")
	tab.Audit("ci-organization")
	tab.ClickIn(tab.Card("Cost by repository"), "acme/api")
	tab.ClickIn(tab.Card("Cost by workflow"), "ci.yml")
	tab.ClickIn(tab.Card("Cost by provider"), "Ubicloud")
	tab.ClickIn(tab.Card("Cost by job"), "test")
	require.Equal(t, "6 min", tab.Tile("Median run"))
	tab.Must(tab.Field("Run time per day").Focus())
	tab.SeesIn(tab.Card("Run time").Locator(".chart-tooltip:visible"), "job")
	tab.Audit("ci-job")

	tab.Click("See them all")
	tab.Select("Order", "Most expensive first")
	tab.Click("Failed")
	tab.Sees("No job matches")
	tab.Click("Failed")
	tab.Audit("ci-jobs")

	tab.Click("test (<b>bsd</b> 🚀)")
	tab.Sees("Attempt 1", longJobKey, "Open on GitHub", "1 of 1 moved")
	tab.Audit("ci-run")
	tab.ClickIn(tab.Field("Breadcrumbs"), "acme/api")
	tab.Holds("Repository", "acme/api")
}
