package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
	"autopilot/handlers/github/githubtest"
)

const (
	ciProvidersPath  = "/api/v1/tenant/ci/autopilot/providers"
	ciConnectionPath = "/api/v1/tenant/ci/autopilot/github/connection"
)

// serveForAction starts a server that has a key and a webhook. It returns a workflow that uses both, and an admin's client.
func serveForAction(t *testing.T) (*gitHub, *apptest.Client) {
	installation := harness.Install(t)
	owner := installation.AddUser(account.Owner)
	server := installation.Serve()
	admin := server.SignedIn(owner)

	const secret = "a secret for the action's tests"
	var webhook struct {
		URL string `json:"webhook_url"`
	}
	admin.Put("/api/v1/tenant/ci/autopilot/github", map[string]any{"secret": secret}).Into(&webhook)
	return &gitHub{t: t, server: server, key: server.NewKey(owner), webhookURL: webhook.URL, secret: secret}, admin
}

// The server ignores unknown fields, so only a change in its response proves that it and the action agree on a field's name.
func TestActionInputsChangeTheChosenRunner(t *testing.T) {
	t.Parallel()
	g, admin := serveForAction(t)
	admin.Put(ciProvidersPath, map[string]any{"provider": "ubicloud", "connected": true}).Data()
	const kept = "ubuntu-24.04"

	type inputs = map[string]string
	expect := func(runner string, given inputs) {
		all := inputs{"default": kept}
		maps.Copy(all, given)
		assert.Equal(t, runner, g.route(all)["runner"], "%q", given)
	}
	const moved = "ubicloud-standard-2-ubuntu-2404"
	expect(moved, nil)
	expect(moved, inputs{"policy": "Cheapest", "release": "yes", "docker": "True", "allow-gpu": "no", "allowed-arch": "X64, aarch64"})
	expect(kept, inputs{"providers": "- GitHub\r\n- Depot"})
	expect(kept, inputs{"providers": "[]"})
	expect(kept, inputs{"max-cores": "1"})
	expect(kept, inputs{"allowed-os": `["macOS"]`})
	expect(kept, inputs{"allowed-arch": "arm64"})
	expect(kept, inputs{"gpu": "true"})
	expect("ubicloud-standard-4-ubuntu-2404", inputs{"cpu": "4 vCPUs"})
	expect("ubicloud-standard-8-ubuntu-2404", inputs{"ram": "30 GB"})
	expect("ubicloud-standard-2-arm-ubuntu-2404", inputs{"arch": "ARM64"})
	expect("windows-2025", inputs{"os": "Windows"})

	admin.Put(ciProvidersPath, map[string]any{"provider": "ubicloud", "allow_secrets": false}).Data()
	expect(kept, nil)
	expect(moved, inputs{"secrets": "false"})
}

func TestActionKeepsListsAndGroupsAndSendsEachJobsNeeds(t *testing.T) {
	t.Parallel()
	g, admin := serveForAction(t)
	admin.Put(ciProvidersPath, map[string]any{"provider": "ubicloud", "connected": true}).Data()

	outputs := g.route(map[string]string{"default": "[self-hosted, gpu]", "jobs": `
test: ubuntu-24.04
train:
render: {group: heavy, labels: [linux]}
cores: {default: ubuntu-24.04, cpu: 4}
memory:
  default: ubuntu-24.04
  ram: 30 GB
arm: {default: ubuntu-24.04, arch: ARM64, docker: true}
windows: {default: ubuntu-24.04, os: Windows}
gpu: {default: ubuntu-24.04, gpu: true}
deploy:
  default: ubuntu-24.04
  providers:
    - GitHub
    - Depot
`})
	assert.JSONEq(t, `["self-hosted", "gpu"]`, outputs["runner"])
	assert.JSONEq(t, `{
		"test": "ubicloud-standard-2-ubuntu-2404",
		"train": ["self-hosted", "gpu"],
		"render": {"group": "heavy", "labels": ["linux"]},
		"cores": "ubicloud-standard-4-ubuntu-2404",
		"memory": "ubicloud-standard-8-ubuntu-2404",
		"arm": "ubicloud-standard-2-arm-ubuntu-2404",
		"windows": "windows-2025",
		"gpu": "ubuntu-24.04",
		"deploy": "ubuntu-24.04"
	}`, outputs["runners"])

	outputs = g.route(map[string]string{"default": "ubuntu-24.04", "gpu": "true", "jobs": "train:\ntest: {gpu: false}"})
	assert.JSONEq(t, `{"train": "ubuntu-24.04", "test": "ubicloud-standard-2-ubuntu-2404"}`, outputs["runners"])

	admin.Put(ciProvidersPath, map[string]any{"provider": "ubicloud", "allow_secrets": false}).Data()
	outputs = g.route(map[string]string{"default": "ubuntu-24.04", "jobs": "deploy:\ntest: {secrets: false}"})
	assert.JSONEq(t, `{"deploy": "ubuntu-24.04", "test": "ubicloud-standard-2-ubuntu-2404"}`, outputs["runners"])
}

func TestActionNamesGiveEachJobItsOwnRunTime(t *testing.T) {
	t.Parallel()
	g, admin := serveForAction(t)
	inputs := map[string]string{
		"jobs":  "api: ubuntu-24.04\nweb: ubuntu-24.04",
		"names": "api: Server: Go, C# | * 🚀\nweb: Browser (${{ matrix.browser }})\nmisspelled: Docs",
	}
	for range 3 {
		g.route(inputs)
		g.run("Server: Go, C# | unit 🚀", "ubuntu-24.04", 20*time.Minute)
		g.run("Browser (firefox)", "ubuntu-24.04", time.Minute)
	}
	outputs := g.route(inputs)

	var page struct {
		Decisions []struct {
			ID   string `json:"decision_id"`
			Jobs map[string]struct {
				DefaultCost json.Number `json:"default_cost_usd"`
			} `json:"jobs"`
		} `json:"decisions"`
	}
	admin.Get("/api/v1/tenant/ci/autopilot/decisions?limit=1").Into(&page)
	require.Len(t, page.Decisions, 1)
	latest := page.Decisions[0]
	require.Equal(t, outputs["decision-id"], latest.ID)

	// A minute costs $0.006, and a job with no history would be estimated at five minutes.
	assert.Equal(t, "0.12", latest.Jobs["api"].DefaultCost.String())
	assert.Equal(t, "0.006", latest.Jobs["web"].DefaultCost.String())
}

func TestActionRoutesWithNoKey(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	owner := installation.AddUser(account.Owner)
	issuer := githubtest.StartIssuer(t, time.Now)
	proxy := harness.NewPathProxy(t, "/Tools/autopilot")
	publicURL := proxy.URL
	server := installation.Serve("--public-url", publicURL, "--github-oidc-issuer", issuer.URL+"/")

	admin := proxy.Forward(server).SignedIn(owner)
	admin.Put(ciProvidersPath, map[string]any{"provider": "ubicloud", "connected": true}).Data()
	g := &gitHub{t: t, server: server}
	expect := func(apiURL, runner, logged string) {
		t.Helper()
		outputs, log := g.routeAndLog(map[string]string{"api-url": apiURL, "jobs": "test: ubuntu-24.04", "fail-on-error": "false"})
		assert.JSONEq(t, `{"test": "`+runner+`"}`, outputs["runners"], log)
		assert.Contains(t, log, logged)
	}
	const kept = "ubuntu-24.04"

	expect(publicURL, kept, "lacks the permission id-token: write")
	g.env = append(issuer.RunnerEnv(), "GITHUB_REPOSITORY_ID=42", "GITHUB_SERVER_URL=https://github.com")
	expect(publicURL, kept, "not set up for this repository's owner")

	admin.Put(ciConnectionPath, map[string]string{"owner": "acme", "token": installation.GitHub.NewToken(githubtest.Grant{})}).Data()
	expect(publicURL+"/", cheapRunner, "::add-mask::ap_wf_")
	expect(server.URL, kept, "audience is not this server's public address, "+publicURL)

	g.env = append(g.env, "GITHUB_REPOSITORY=acme/web")
	expect(publicURL, kept, "this key routes only for acme/api")
	assert.NotContains(t, server.Output(), "ap_wf_")
}

// The files are the workflows that release 0.1 documented, and must never be edited.
func TestActionRunsTheWorkflowsOfRelease01(t *testing.T) {
	t.Parallel()
	g, admin := serveForAction(t)
	admin.Put(ciProvidersPath, map[string]any{"provider": "ubicloud", "connected": true}).Data()
	// A job may have this permission for other reasons, which must not displace its key.
	g.env = githubtest.StartIssuer(t, time.Now).RunnerEnv()
	evaluate := strings.NewReplacer(
		"${{ vars.AUTOPILOT_URL }}", g.server.URL, "https://autopilot.example.com", g.server.URL, "${{ secrets.AUTOPILOT_API_KEY }}", g.key)
	const moved = "ubicloud-standard-2-ubuntu-2604"

	for file, runners := range map[string]string{
		"v0.1-one-job.yml":      `{}`,
		"v0.1-several-jobs.yml": `{"test": "` + moved + `", "build": "ubicloud-standard-2-arm-ubuntu-2404"}`,
	} {
		text, err := os.ReadFile("testdata/workflows/" + file)
		require.NoError(t, err)
		var workflow struct {
			Jobs map[string]struct {
				Steps []struct{ With map[string]string }
			}
		}
		require.NoError(t, yaml.Unmarshal([]byte(evaluate.Replace(string(text))), &workflow))

		outputs := g.route(workflow.Jobs["route"].Steps[0].With)
		assert.Equal(t, moved, outputs["runner"], file)
		assert.JSONEq(t, runners, outputs["runners"], file)
	}
}
