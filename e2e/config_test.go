package e2e

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

// configRun is what a config command printed, and its exit status.
type configRun struct {
	stdout, stderr string
	status         int
}

func runConfig(t *testing.T, installation *harness.Installation, address, key string, args ...string) configRun {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command := installation.Command(append([]string{"config", args[0], "--url", address}, args[1:]...)...)
	command.Env = append(command.Env, "AUTOPILOT_API_KEY="+key, "AUTOPILOT_PRUNE=true")
	command.Stdout = &stdout
	command.Stderr = &stderr
	require.NoError(t, command.Start())
	_ = command.Wait() // the status tells
	return configRun{stdout: stdout.String(), stderr: stderr.String(), status: command.ProcessState.ExitCode()}
}

func TestSettingsAsCode(t *testing.T) {
	installation := harness.Install(t)
	keyOf := func(org, scopes string) string {
		return installation.Run("key", "create", "--email", "admin@"+org+".example", "--org", org, "--scopes", scopes)
	}
	installation.AddUserTo("one", "admin@one.example", account.Owner)
	installation.AddUserTo("two", "admin@two.example", account.Owner)
	one, two, reader := keyOf("one", "settings:write"), keyOf("two", "settings:write"), keyOf("one", "focus:read")

	server, err := url.Parse(installation.Serve().URL)
	require.NoError(t, err)
	proxy := httptest.NewServer(http.StripPrefix("/tools/autopilot", httputil.NewSingleHostReverseProxy(server)))
	defer proxy.Close()
	run := func(key string, args ...string) configRun {
		return runConfig(t, installation, " "+proxy.URL+"/tools/autopilot/ ", key, args...)
	}
	save := func(text string) string {
		require.NoError(t, os.WriteFile(filepath.Join(installation.Dir, "settings.yml"), []byte(text), 0o600))
		return "settings.yml"
	}

	sample, err := os.ReadFile(harness.Root("handlers", "configfile", "testdata", "settings.yml"))
	require.NoError(t, err)
	file := save(string(sample))
	require.Equal(t, 1, run(reader, "diff", file).status)
	refused := run(reader, "apply", file)
	require.Equal(t, 2, refused.status)
	require.Contains(t, refused.stderr, "settings:write")

	require.Contains(t, run(one, "apply", file).stdout, "Applied to one: 9 added, 2 changed, 0 removed.")
	require.Equal(t, configRun{stdout: "Nothing to change in one.\n"}, run(one, "diff", "--prune", file))
	exported := run(one, "export")
	require.Equal(t, configRun{stdout: string(sample)}, exported)

	// This is what > makes of an export in Windows PowerShell.
	fromWindows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(exported.stdout, "\n", "\r\n"))
	require.NoError(t, err)
	require.Zero(t, run(two, "apply", save(fromWindows)).status)
	require.Equal(t, exported, run(two, "export"))

	file = save("budgets:\n  - {name: 1e3, product: ci, period: week, limit_usd: 20}\n")
	require.Equal(t, configRun{status: 1, stdout: `~ budgets: 1e3
    ~ limit_usd: 123456789.01 -> 20

Not in the file, and kept unless you give --prune:
    budgets: 1e3 (repository)
    budgets: Kunde Müller 東京

In one: 0 to add, 1 to change, 0 to remove.
`}, run(one, "diff", file))
	require.Contains(t, run(one, "apply", file, "--prune").stdout, "0 added, 1 changed, 1 removed.")

	wrong := run(one, "diff", save("budgets:\n  - name: a\n    perod: day\n    limit_usd: $5\n"))
	require.Equal(t, 2, wrong.status)
	require.Contains(t, wrong.stderr, "settings.yml: line 3: \"perod\" is not a field of budgets; did you mean period?\nsettings.yml: line 4: limit_usd")
	require.Equal(t, 2, run(one, "apply", save(""), "--prune").status)
	require.Equal(t, 2, run(one, "diff", "missing.yml").status)
	require.Equal(t, 2, run("ap_wrong", "export").status)
	require.Contains(t, run("", "export").stderr, "AUTOPILOT_API_KEY")
}

func TestConfigTrustsOnlyAutoPilotsOwnAnswer(t *testing.T) {
	installation := harness.Install(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()

	for want, handler := range map[string]http.Handler{
		"never sent across a redirect": http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect),
		"check --url":                  http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<h1>Sign in</h1>")) }),
	} {
		server := httptest.NewServer(handler)
		for _, args := range [][]string{{"export"}, {"diff", "-"}, {"apply", "-"}} {
			got := runConfig(t, installation, server.URL, "ap_secret", args...)
			require.Equal(t, 2, got.status)
			require.Empty(t, got.stdout)
			require.Contains(t, got.stderr, want)
			require.NotContains(t, got.stderr, "ap_secret")
		}
		server.Close()
	}
}
