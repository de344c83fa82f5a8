package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/rollout"
	"autopilot/handlers/github/convert"
	"autopilot/handlers/github/githubtest"
	"autopilot/views/citab"
)

const (
	proposedFile   = ".github/workflows/ci.yml"
	proposedBranch = "autopilot-route-ci-yml"
	proposedAction = "acme/autopilot/clients/action@v1"
	proposalPage   = citab.PullRequestPath + "?repository=acme/api&workflow_path=ci.yml"
	proposalWith   = proposalPage + "&api_url=https://autopilot.example.com&action=" + proposedAction

	unroutedWorkflow = "on: push\r\njobs:\r\n" +
		"  test: {runs-on: ubuntu-latest}\r\n" +
		"  slow: {runs-on: ubuntu-latest, name: '@team `a|b`'}\r\n" +
		"  shared: {uses: ./.github/workflows/shared.yml}\r\n" +
		"  ship: {runs-on: ubuntu-latest, needs: test, steps: [{run: 'npm run deploy:@team'}]}\r\n"
)

var mayPropose = githubtest.Grant{Writes: []string{githubtest.Contents, githubtest.PullRequests, githubtest.Workflows}}

// proposing has imported one run of unroutedWorkflow. Moving a job saves $0.00475 a minute, and the routing job costs $0.002.
func proposing(t *testing.T, database *db.DB, grant githubtest.Grant) (c connecting, token string) {
	c = newConnecting(t, database, githubtest.Options{})
	id := int64(1)
	for name, minutes := range map[string]time.Duration{"@team `a|b`": 99, "ship": 200, "shared / test": 400, "removed": 800} {
		job := finishedJob("acme/api", 1)
		id++
		job.JobID, job.Name = id, name
		job.Started = job.Completed.Add(-minutes * time.Minute)
		job.Created = job.Started
		c.hub.AddJobs(job)
	}
	c.hub.SetFile("api", proposedFile, unroutedWorkflow)
	token = c.connectToken(grant)
	c.waitFor(connection.Done)
	return c, token
}

// open presses the button of a page, and returns the page that follows.
func (c connecting) open(page *goquery.Document) *goquery.Document {
	require.Equal(c.t, 1, page.Find("[name=version]").Length(), shown(page.Find("main")))
	values := url.Values{}
	for _, field := range page.Find("main form [name]:not([type=checkbox], [type=hidden])").EachIter() {
		values.Set(field.AttrOr("name", ""), field.AttrOr("value", ""))
	}
	response := c.Post(page.Find("main form").AttrOr("action", ""), values)
	if response.Status == http.StatusSeeOther {
		response = c.Get(response.Header.Get("Location"))
	}
	return response.Page(http.StatusOK)
}

func (c connecting) proposal() *goquery.Document {
	return c.Get(proposalWith).Page(http.StatusOK)
}

func TestAPullRequestMakesTheCommandsChangeAndStatesItsSaving(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		c, _ := proposing(t, database, mayPropose)
		assert.Zero(t, c.Get(proposalPage).Page(http.StatusOK).Find("#proposal").Length(), "the action is not known yet")
		assert.Contains(t, c.text(proposalWith+"&runs_on=ubuntu-latest", "#proposal"), "about $0.469 over its 1 run")
		assert.Contains(t, c.text(proposalWith+"&runs_on=own", "#proposal"), "before the routing job, whose runner has no price")
		page := c.proposal()
		assert.Empty(t, c.hub.PullRequests("api"), "looking changes nothing")

		assert.Contains(t, shown(c.open(page).Find("#proposal")), "Pull request #1 is open")
		c.open(page) // from another tab

		want, err := convert.Convert(unroutedWorkflow, rollout.Options{APIURL: "https://autopilot.example.com", Action: proposedAction, RunsOn: "ubuntu-slim"})
		require.NoError(t, err)
		assert.Equal(t, want.Text, c.hub.FilesOn("api", proposedBranch)[proposedFile])
		assert.Equal(t, unroutedWorkflow, c.hub.FilesOn("api", "main")[proposedFile])

		opened := c.hub.PullRequests("api")
		require.Len(t, opened, 1)
		assert.Equal(t, "Route the jobs of ci.yml with AutoPilot", opened[0].Title)
		for _, text := range []string{
			"about $0.473 over its 1 run",
			"leaves out $6.65 from jobs that this change does not route",
			"| `@team 'a\\|b'` | `ubuntu-latest` |",
			"- `ship`: it seems to deploy or publish (it runs npm `deploy:@team);`",
			"Give this repository access to Ubicloud",
		} {
			assert.Contains(t, opened[0].Body, text)
		}

		assert.Equal(t, proposedAction, c.Get(proposalPage).Page(http.StatusOK).Find("[name=action]").AttrOr("value", ""), "it is remembered")
		assert.Contains(t, c.text(citab.SettingsPath, "main"), c.hub.URL+"/acme/api/pull/1")
	})
}

func TestAPullRequestCarriesOnAfterAnyCallFails(t *testing.T) {
	for name, fault := range map[string]githubtest.Fault{
		"the branch":       {Path: "/git/refs"},
		"the commit":       {Path: "/contents/", Skip: 1},
		"the pull request": {Path: "/pulls", Skip: 1},
	} {
		for _, acts := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				c, _ := proposing(t, dbtest.SQLite(t), mayPropose)
				page := c.proposal()
				fault.Status, fault.Times, fault.Acts = http.StatusBadGateway, 1, acts
				c.hub.Inject(fault)

				assert.Contains(t, shown(c.open(page).Find("#problem")), "error 502. Try again.")
				assert.Contains(t, shown(c.open(page).Find("#proposal")), "Pull request #1 is open")
				assert.Len(t, c.hub.PullRequests("api"), 1)
				assert.Contains(t, c.hub.FilesOn("api", proposedBranch)[proposedFile], proposedAction)
			})
		}
	}
}

func TestAPullRequestNamesTheAccessThatIsMissing(t *testing.T) {
	c, token := proposing(t, dbtest.SQLite(t), githubtest.Grant{Lacks: []string{githubtest.PullRequests}})
	for _, writes := range [][]string{nil, {githubtest.Contents}, {githubtest.Contents, githubtest.Workflows}} {
		assert.Contains(t, shown(c.open(c.proposal()).Find("#problem")), "write access to Contents, Pull requests and Workflows")
		c.hub.SetGrant(token, githubtest.Grant{Writes: writes})
	}

	c.hub.SetGrant(token, mayPropose)
	assert.Contains(t, shown(c.open(c.proposal()).Find("#proposal")), "Pull request #1 is open")
}

func TestAPullRequestIsOnlyOfWhatWasShown(t *testing.T) {
	c, _ := proposing(t, dbtest.SQLite(t), mayPropose)
	page := c.proposal()
	c.hub.SetFile("api", proposedFile, unroutedWorkflow+"  docs: {runs-on: ubuntu-latest}\r\n")

	page = c.open(page)
	assert.Contains(t, shown(page.Find("#problem")), "nothing was opened")
	page.Find("[name=runs_on]").SetAttr("value", "own")
	page = c.open(page)
	assert.Contains(t, shown(page.Find("#problem")), "nothing was opened")
	assert.Contains(t, shown(page.Find("#diff")), "runs-on: own")
	assert.Nil(t, c.hub.FilesOn("api", proposedBranch))

	c.open(page)
	pushed := c.hub.FilesOn("api", proposedBranch)
	c.hub.ClosePullRequest("api", 1)
	c.hub.SetFile("api", proposedFile, unroutedWorkflow)
	assert.Contains(t, shown(c.open(c.proposal()).Find("#problem")), "Delete that branch")
	assert.Equal(t, pushed, c.hub.FilesOn("api", proposedBranch))
}

func TestThePullRequestPageSaysWhyThereIsNone(t *testing.T) {
	c, _ := proposing(t, dbtest.SQLite(t), mayPropose)
	problemAt := func(address string) string { return c.text(address, "#problem") }

	assert.Contains(t, problemAt(strings.Replace(proposalWith, "ci.yml", "gone.yml", 1)), "gone.yml is not on the branch main")
	assert.Contains(t, problemAt(strings.Replace(proposalWith, "acme/api", "other/api", 1)), "connected for acme, which does not own other/api")
	assert.Contains(t, problemAt(strings.Replace(proposalWith, "ci.yml", "", 1)), "Choose a workflow")
	assert.Contains(t, shown(c.Get(proposalWith+"%20x").Page(http.StatusUnprocessableEntity).Find("[role=alert]")), "must be the action's folder")
	assert.Equal(t, http.StatusForbidden, c.server.SignedIn(account.Member).Get(proposalWith).Status)

	c.open(c.proposal())
	c.hub.ClosePullRequest("api", 1)
	c.hub.SetFile("api", proposedFile, c.hub.FilesOn("api", proposedBranch)[proposedFile])
	assert.Contains(t, c.text(proposalWith, "main"), "Already routed: 2 of 4 jobs")
	assert.Zero(t, c.proposal().Find("[name=version]").Length())

	c.hub.SetFile("api", proposedFile, "on: push\njobs:\n\ttest: {}\n")
	assert.Contains(t, problemAt(proposalWith), "ci.yml cannot be converted: line 3")

	require.NoError(t, c.server.CI.Connection.Disconnect(t.Context(), c.server.Caller(apptest.Org, account.Admin)))
	assert.Contains(t, problemAt(proposalWith), "GitHub is not connected")
}
