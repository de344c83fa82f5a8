package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/e2e/harness"
	"autopilot/handlers/github"
)

// gitHub simulates runs of one workflow: its runner starts the action, and its webhook reports the jobs.
type gitHub struct {
	t                       *testing.T
	server                  *harness.Server
	key, webhookURL, secret string
	runID, jobID            int64
	lastEnded               time.Time
	env                     []string // added to the runner's
}

var actionOutput = regexp.MustCompile(`(?m)^([\w-]+)<<\S+\n(.*)$`)

// route starts a run, and returns the action's outputs.
func (g *gitHub) route(inputs map[string]string) map[string]string {
	outputs, _ := g.routeAndLog(inputs)
	return outputs
}

// routeAndLog is route that also returns the step's log.
func (g *gitHub) routeAndLog(inputs map[string]string) (map[string]string, string) {
	g.runID++
	dir := g.t.TempDir()
	event := filepath.Join(dir, "event.json")
	output := filepath.Join(dir, "output")
	summary := filepath.Join(dir, "summary")
	for path, text := range map[string]string{event: `{"repository":{"full_name":"Acme/API","private":true}}`, output: "", summary: ""} {
		require.NoError(g.t, os.WriteFile(path, []byte(text), 0o600))
	}
	action := exec.CommandContext(g.t.Context(), "node", harness.Root("clients", "action", "index.js"))
	action.Env = []string{
		"INPUT_API-URL=" + g.server.URL, "INPUT_API-KEY=" + g.key, "INPUT_FAIL-ON-ERROR=true",
		"GITHUB_REPOSITORY=Acme/API", "GITHUB_WORKFLOW=CI", "GITHUB_WORKFLOW_REF=Acme/API/.github/workflows/ci.yml@refs/tags/plugin@1.0.0",
		"GITHUB_RUN_ID=" + strconv.FormatInt(g.runID, 10), "GITHUB_RUN_ATTEMPT=1", "GITHUB_JOB=route", "GITHUB_EVENT_NAME=push",
		"GITHUB_EVENT_PATH=" + event, "GITHUB_OUTPUT=" + output, "GITHUB_STEP_SUMMARY=" + summary,
	}
	action.Env = append(action.Env, g.env...)
	for name, value := range inputs {
		action.Env = append(action.Env, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	log, err := action.CombinedOutput()
	require.NoError(g.t, err, "%s", log)

	written, err := os.ReadFile(output)
	require.NoError(g.t, err)
	outputs := map[string]string{}
	for _, match := range actionOutput.FindAllStringSubmatch(string(written), -1) {
		outputs[match[1]] = match[2]
	}
	return outputs, string(log)
}

func (g *gitHub) deliver(d citest.Delivery) {
	apptest.NewClient(g.t, "").With("X-GitHub-Event", d.Event).With("X-Hub-Signature-256", github.Sign(g.secret, d.Body)).Post(g.webhookURL,
		string(d.Body)).Data()
}

// run reports that a job of the current run succeeded. Jobs follow one another, from a few hours ago.
func (g *gitHub) run(name, label string, length time.Duration) {
	g.jobID++
	ended := cmp.Or(g.lastEnded, time.Now().Add(-3*time.Hour).Truncate(time.Second)).Add(length + time.Minute)
	g.lastEnded = ended
	job := citest.Job{
		Run:   citest.Run{Repository: "Acme/API", Workflow: "CI", ID: g.runID, Attempt: 1},
		JobID: 1<<33 + g.jobID, Name: name, Labels: []string{label}, Conclusion: "success",
		Created: ended.Add(-length - 5*time.Second), Started: ended.Add(-length), Completed: ended,
	}
	for _, delivery := range job.Life() {
		g.deliver(delivery)
	}
}

// followSetupSteps does what the empty CI tab asks.
func followSetupSteps(t *testing.T) (*gitHub, *harness.Tab) {
	server, tab, _ := openCI(t, "")
	tab.Sees("GitHub cannot reach that address", "No delivery has arrived")
	require.Contains(t, tab.Snippet("Workflow with one job"), "api-url: "+server.URL)
	tab.Click("Generate the secret")
	g := &gitHub{t: t, server: server, webhookURL: tab.Snippet("Payload URL"), secret: tab.Snippet("Secret")}
	g.key = server.NewKey(apptest.Email(apptest.Org, account.Owner))
	g.deliver(citest.Delivery{Event: "ping", Body: []byte(`{"zen":"Keep it simple."}`)})
	tab.Click("Check again")
	tab.Sees("The last delivery was ping")
	tab.Lacks(g.secret)
	return g, tab
}

func TestARoutedJobShowsItsCostAndSaving(t *testing.T) {
	t.Parallel()
	g, tab := followSetupSteps(t)
	tab.Audit("ci-setup")
	tab.ClickIn(tab.Card("Route your jobs"), "Providers")
	tab.ClickIn(tab.Card("Ubicloud"), "Connect")

	outputs := g.route(map[string]string{"default": "ubuntu-latest", "jobs": "test: ubuntu-latest", "policy": "cheapest"})
	const chosen = "ubicloud-standard-2-ubuntu-2604"
	require.JSONEq(t, `{"test":"`+chosen+`"}`, outputs["runners"])
	tab.ClickIn(tab.Page.Locator("main"), "Overview")
	tab.Sees("every job is estimated at five minutes")
	require.Equal(t, "$0.00625", tab.Tile("Estimated cost"))

	g.run("route", "ubuntu-slim", 4*time.Second)
	g.run("test (<b>22</b>)", chosen, 9*time.Minute+30*time.Second)
	tab.ClickIn(tab.Page.Locator("main"), "Overview")
	require.Equal(t, []string{
		"2", "$0.0145", "$0.0455", "$0.002",
	}, []string{tab.Tile("Jobs"), tab.Tile("Estimated cost"), tab.Tile("Saved"), tab.Tile("Routing cost")})
	tab.SeesIn(tab.Card("Cost by workflow"), "acme/api", "ci.yml")

	tab.Go("/autopilot/ci/history/" + outputs["decision-id"])
	tab.Sees("Set in Git", "from the workflow file")
	tab.SeesIn(tab.Card("What the run cost"), "test (<b>22</b>)", "9 min 30 s", "$0.0125", "$0.0475", "−$0.002")
	tab.Audit("ci-decision")
}

func TestBalancedSendsBackAJobThatProvesSlow(t *testing.T) {
	t.Parallel()
	g, tab := followSetupSteps(t)
	runFor := func(expected string, length time.Duration) {
		require.Equal(t, expected, g.route(map[string]string{"default": "ubuntu-22.04"})["runner"])
		g.run("Run the tests", expected, length)
	}
	for range 3 {
		runFor("ubuntu-22.04", 4*time.Minute)
	}
	tab.Click("Runners")
	tab.Fill("Labels", "blacksmith-2vcpu-ubuntu-2204")
	tab.Click("Allow these")
	for range 3 {
		runFor("blacksmith-2vcpu-ubuntu-2204", 12*time.Minute)
	}
	runFor("ubuntu-22.04", 4*time.Minute)

	tab.ClickIn(tab.Page.Locator("main"), "Overview")
	require.Equal(t, "−$0.072", tab.Tile("Saved"))
	tab.Sees("Its jobs cost more where they were moved than on their defaults.")
}
