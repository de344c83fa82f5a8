package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"autopilot/e2e/harness"
)

const (
	plainWorkflow = "on: push\r\njobs:\r\n  test:\r\n    runs-on: ubuntu-latest\r\n  deploy:\r\n    runs-on: ubuntu-latest"
	actionAddress = "acme/autopilot/clients/action@v1"
)

var convertFlags = []string{"--api-url", "https://autopilot.example.com/", "--action", actionAddress}

// checkouts is a folder with repositories in it, in which the command is run.
type checkouts struct {
	*harness.Installation
	t *testing.T
}

func newCheckouts(t *testing.T, files map[string]string) checkouts {
	c := checkouts{Installation: harness.Install(t), t: t}
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(c.Dir, name)), 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(c.Dir, name), []byte(text), 0o600))
	}
	return c
}

func (c checkouts) convert(status int, args ...string) (diff, report string) {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	command := c.Command(append([]string{"ci", "convert"}, args...)...)
	command.Stdout = &stdout
	command.Stderr = &stderr
	_ = command.Run()
	require.Equal(c.t, status, command.ProcessState.ExitCode(), stderr.String())
	return stdout.String(), stderr.String()
}

func (c checkouts) read(name string) string {
	text, err := os.ReadFile(filepath.Join(c.Dir, name))
	require.NoError(c.t, err)
	return string(text)
}

func TestConvertEveryRepositoryInAFolderAndBack(t *testing.T) {
	t.Parallel()
	const api, web, broken = "api/.github/workflows/ci.yml", "web/.github/workflows/CI.YAML", "api/.github/workflows/broken.yml"
	untouched := []string{"api/compose.yml", "web/node_modules/left-pad/.github/workflows/ci.yml"}
	c := newCheckouts(t, map[string]string{
		api: plainWorkflow, web: plainWorkflow, untouched[0]: plainWorkflow, untouched[1]: plainWorkflow,
		broken: "on: push\njobs:\n\ttest: {}\n", "web/.github/workflows/labels.yml": "bug: [src]\n",
	})

	diff, report := c.convert(1, append(convertFlags, ".")...)
	assert.Contains(t, report, broken+":3: error: found character that cannot start any token\n")
	assert.Contains(t, report, api+":5: deploy is left alone: it seems to deploy or publish (its name says so)\n")
	assert.Contains(t, report, "labels.yml: skipped")
	assert.Contains(t, report, "This would change 2 of 2 workflows. Jobs routed: 2 of 4.")
	c.convert(1, append(convertFlags, "--check", api)...)
	assert.Equal(t, plainWorkflow, c.read(api))

	c.convert(1, append(convertFlags, "--write", ".", api)...)
	converted := c.read(api)
	assert.Contains(t, converted, "api-url: https://autopilot.example.com\r\n")
	assert.Equal(t, converted, c.read(web))
	again, _ := c.convert(0, append(convertFlags, "--check", api, "web")...)
	assert.Empty(t, again)

	c.convert(1, "--undo", "--write", ".")
	for _, name := range append(untouched, api, web) {
		assert.Equal(t, plainWorkflow, c.read(name))
	}
	assert.NoFileExists(t, filepath.Join(c.Dir, "autopilot.db"))

	apply := exec.CommandContext(t.Context(), "git", "apply")
	apply.Dir = c.Dir
	apply.Stdin = strings.NewReader(diff)
	output, err := apply.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, converted, c.read(api), "the diff is the same change")
}

func TestConvertNamesWhatIsWrongWithItsArguments(t *testing.T) {
	t.Parallel()
	c := newCheckouts(t, map[string]string{"ci.yml": plainWorkflow, "labels.yml": "bug: [src]\n", "empty/README": ""})

	_, report := c.convert(1, "--api-url", "https://example.com/${{ secrets.TOKEN }}", "ci.yml")
	assert.Contains(t, report, "--api-url must be the server's address")
	assert.Contains(t, report, "--action must be the action's folder and a version")

	_, report = c.convert(0, "--api-url", "http://localhost:8080/autopilot/ci/setup", "--action", "OWNER/autopilot/clients/action@main", "ci.yml")
	assert.Regexp(t, `(?s)warning: The action starts with OWNER.*looks like that of a page.*runners cannot reach`, report)

	diff, report := c.convert(0, "--api-url", "https://example.com/autopilot/EU/", "--action", "acme/autopilot/clients/action@main", "ci.yml")
	assert.Regexp(t, `api-url: https://example.com/autopilot/EU\s`, diff)
	assert.NotContains(t, report, "warning")

	_, report = c.convert(1, append(convertFlags, "--write", "missing.yml", "labels.yml", "empty", "ci.yml")...)
	assert.Contains(t, report, "missing.yml: error: no such file or directory")
	assert.Contains(t, report, "labels.yml: error: it has no jobs")
	assert.Contains(t, report, "empty: error: it has no .yml or .yaml file")
	assert.Contains(t, c.read("ci.yml"), actionAddress)
}

// The action and the server must read the keys and names that conversion writes, and tie each leg of a matrix to its key.
func TestAConvertedWorkflowIsRoutedAndCreditedItsSaving(t *testing.T) {
	t.Parallel()
	g, admin := serveForAction(t)
	admin.Put(ciProvidersPath, map[string]any{"provider": "ubicloud", "connected": true}).Data()

	original, err := os.ReadFile(harness.Root("handlers", "github", "convert", "testdata", "original.yml"))
	require.NoError(t, err)
	c := newCheckouts(t, map[string]string{"ci.yml": string(original)})
	c.convert(0, append(convertFlags, "--write", "ci.yml")...)
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct{ With map[string]string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(c.read("ci.yml")), &workflow))
	with := workflow.Jobs["route"].Steps[0].With

	jobs := strings.Replace(with["jobs"], "${{ toJSON(vars.BIG_RUNNER || 'ubuntu-24.04') }}", "[\n  \"self-hosted\",\n  \"big\"\n]", 1)
	const x64, arm = "ubicloud-standard-2-ubuntu-2404", "ubicloud-standard-2-arm-ubuntu-2404"
	assert.JSONEq(t, `{"changes": "`+x64+`", "lint": "`+x64+`", "notify": "`+x64+`", "integration": ["self-hosted", "big"],
		"test (ubuntu-24.04)": "`+x64+`", "test (ubuntu-24.04-arm)": "`+arm+`", "test (windows-2025)": "windows-2025"}`,
		g.route(map[string]string{"jobs": jobs, "names": with["names"]})["runners"])

	g.run("Plan: what changed?", x64, time.Minute)
	g.run("Test on ubuntu-24.04, Node 22", x64, 10*time.Minute)
	g.run("Test on ubuntu-24.04, Node 24", x64, 10*time.Minute)
	g.run("Test on ubuntu-24.04-arm, Node 22", arm, 20*time.Minute)

	var report struct {
		ByJob []struct {
			Job    string
			Saving float64 `json:"saved_usd"`
		} `json:"by_job"`
	}
	admin.Get("/api/v1/tenant/ci/autopilot/report").Into(&report)
	savings := map[string]float64{}
	for _, row := range report.ByJob {
		savings[row.Job] = row.Saving
	}
	// GitHub charges $0.006 a minute for x64 and $0.005 for Arm, and Ubicloud $0.00125 for either.
	assert.InDelta(t, 0.00475, savings["plan: what changed?"], 1e-9, "%v", savings)
	assert.InDelta(t, 20*0.00475, savings["test (ubuntu-24.04)"], 1e-9)
	assert.InDelta(t, 20*0.00375, savings["test (ubuntu-24.04-arm)"], 1e-9)
}
