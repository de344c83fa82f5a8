package e2e

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/e2e/harness"
	"autopilot/handlers/github/githubtest"
)

func TestFromOpportunitiesToAPullRequest(t *testing.T) {
	t.Parallel()
	const file = ".github/workflows/ci.yml"
	installation := harness.Install(t)
	hub := installation.GitHub
	original, err := os.ReadFile(harness.Root("handlers", "github", "convert", "testdata", "original.yml"))
	require.NoError(t, err)
	hub.SetFile("api", file, string(original))
	at := time.Now().Add(-2 * time.Hour).Truncate(time.Second)
	for i, name := range []string{"lint", "Test on ubuntu-24.04, Node 22", "ship"} {
		hub.AddJobs(citest.Job{
			Run:   citest.Run{Repository: "acme/api", Path: file, Workflow: "CI", ID: 1, Attempt: 1},
			JobID: int64(i + 1), Name: name, Labels: []string{"ubuntu-24.04"}, Conclusion: "success",
			Created: at, Started: at, Completed: at.Add(time.Hour),
		})
	}

	owner := installation.AddUser(account.Owner)
	tab := installation.Serve().Open().SignIn(owner, apptest.Password)
	tab.Go("/autopilot/ci/setup")
	tab.Fill("Organization or user", "acme")
	tab.Fill("Token", hub.NewToken(githubtest.Grant{Writes: []string{githubtest.Contents, githubtest.PullRequests, githubtest.Workflows}}))
	tab.Click("Connect with the token")
	tab.Sees("Imported")
	assert.Contains(t, tab.Snippet("Command"), "autopilot ci convert --write")
	tab.Audit("ci-setup-command")

	tab.Go("/autopilot/ci/opportunities")
	tab.Click("Connect Ubicloud, then add the routing job")
	tab.Audit("ci-opportunities-plan")
	tab.Click("Review a pull request")
	tab.Audit("ci-pull-request-options")
	tab.Fill("Action", " "+actionAddress)
	tab.Click("Show the change")
	tab.Sees("This routes 5 of 8 jobs", "about $0.568", "leaves out $0.285", "needs: [route, lint]")
	tab.Audit("ci-pull-request")

	tab.Click("Open the pull request")
	tab.Sees("Pull request #1 is open for this workflow")
	require.Len(t, hub.PullRequests("api"), 1)
	assert.Contains(t, hub.FilesOn("api", "autopilot-route-ci-yml")[file], "uses: "+actionAddress+"\n")
}
