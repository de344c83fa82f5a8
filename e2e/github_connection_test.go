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
	"autopilot/domain/ci/citest"
	"autopilot/e2e/harness"
	"autopilot/handlers/github/githubtest"
)

// openSetupBesideGitHub starts a GitHub with two repositories, each with a job of ten minutes that costs $0.06.
func openSetupBesideGitHub(t *testing.T, options ...playwright.BrowserNewContextOptions) (*githubtest.Server, *harness.Tab) {
	hub := githubtest.Start(t, githubtest.Options{})
	at := time.Now().Add(-time.Hour).Truncate(time.Second)
	for i, repository := range []string{"acme/api", "acme/web"} {
		hub.AddJobs(citest.Job{
			Run:   citest.Run{Repository: repository, Path: ".github/workflows/ci.yml", Workflow: "CI", ID: int64(i + 1), Attempt: 1},
			JobID: int64(i + 1), Name: "test", Labels: []string{"ubuntu-latest"}, Conclusion: "success",
			Created: at, Started: at, Completed: at.Add(10 * time.Minute),
		})
	}

	installation := harness.Install(t)
	owner := installation.AddUser(account.Owner)
	// Under this name GitHub is another site to the browser, so the sign-in has to survive a real return from one.
	server := installation.Serve("--github-api-url", strings.Replace(hub.APIURL, "127.0.0.1", "localhost", 1))
	tab := server.Open(options...).SignIn(owner, apptest.Password)
	tab.Go("/autopilot/ci/setup")
	return hub, tab
}

func TestAGitHubAppLeadsFromOneButtonToFigures(t *testing.T) {
	t.Parallel()
	hub, tab := openSetupBesideGitHub(t)
	tab.Audit("ci-connect")
	release := hub.Inject(githubtest.Fault{Path: "/jobs", Hang: true})

	tab.Fill("GitHub organization", "Acme")
	tab.Click("Create the GitHub App")
	tab.Click("Create GitHub App")
	tab.Click("Install")
	tab.Sees("Connected to acme with the App", "Importing", "0 of 2 repositories")
	tab.Audit("ci-importing")

	release()
	tab.Sees("Imported", "2 of 2 repositories, and 2 jobs")
	tab.Click("See what your jobs cost")
	require.Equal(t, []string{"2", "$0.12"}, []string{tab.Tile("Jobs"), tab.Tile("Estimated cost")})
	tab.Lacks("partial")
}

func TestAGitHubAppIsCreatedWithoutJavaScriptAndInstalledLater(t *testing.T) {
	t.Parallel()
	hub, tab := openSetupBesideGitHub(t, playwright.BrowserNewContextOptions{JavaScriptEnabled: new(false)})
	tab.Fill("GitHub organization", "acme")
	tab.Click("Create the GitHub App")
	tab.Click("Continue to GitHub")
	tab.Click("Create GitHub App")
	tab.Sees("Install")

	tab.Go("/autopilot/ci/setup")
	tab.Click("Check again")
	tab.Sees("is created, but not yet installed")
	hub.Install(hub.Apps()[0])
	hub.Inject(githubtest.Fault{Path: "/jobs", Hang: true})
	tab.Click("Check again")
	tab.Click("Refresh")
	tab.Sees("Connected to acme with the App", "Importing")
}

func TestAGitHubTokenImportsUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	hub, tab := openSetupBesideGitHub(t)
	hub.Deny("web", http.StatusNotFound)
	token := hub.NewToken(githubtest.Grant{Lacks: []string{githubtest.OrganizationAdministration}})

	tab.Fill("Organization or user", "github.com/acme")
	tab.Fill("Token", "github_pat_mistyped")
	tab.Click("Connect with the token")
	tab.Sees("was refused by GitHub")
	tab.Holds("Token", "")
	tab.Fill("Token", token)
	tab.Click("Connect with the token")
	tab.Sees("Connected to acme with a token", "Imported", "1 repository could not be read", "acme/web", "larger runners cannot be read")

	hub.AddRepository(githubtest.Repository{Name: "docs", Public: true})
	hub.SetGrant(token, githubtest.Grant{Only: []string{}})
	tab.Click("Try again")
	tab.Sees("Only public repositories are visible", "acme/api had recent runs")
	tab.Audit("ci-connection-only-public")

	hub.Revoke(token)
	tab.Click("Try again")
	tab.Sees("Stopped", "Create a new token")

	tab.Click("See what your jobs cost")
	tab.Sees("The connection to GitHub is broken")
	require.Equal(t, "$0.06", tab.Tile("Estimated cost"))
	tab.Audit("ci-overview-partial")

	tab.Click("See how to fix it")
	tab.Audit("ci-connection-broken")
	tab.Click("Disconnect")
	tab.Sees("Connect GitHub")
}
