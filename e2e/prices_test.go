package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func testdata(name string) string {
	return harness.Root("e2e", "testdata", name)
}

func serveWithRouting(installation *harness.Installation) *apptest.Client {
	server := installation.Serve()
	owner := server.SignedIn(server.AddUser(account.Owner))
	owner.Put(sandboxesAPI+"/autopilot/settings", `{"enabled":true}`).Data()
	return owner
}

// waitForOrder waits for routing to return the wanted order. A server takes up to 5 seconds to notice an import.
func waitForOrder(t *testing.T, client *apptest.Client, providers []string, want ...string) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for time.Now().Before(deadline) && routeMD(client, providers...).Order[0] != want[0] {
		time.Sleep(50 * time.Millisecond)
	}
	require.Equal(t, want, routeMD(client, providers...).Order)
}

func TestARunningServerFollowsImports(t *testing.T) {
	t.Parallel()
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		installation := harness.InstallOn(t, target)
		providers := []string{"modal", "daytona", "vercel"}
		owner := serveWithRouting(installation)
		waitForOrder(t, owner, providers, "daytona", "modal", "vercel")

		require.Equal(t, "Imported 1 sandbox and 0 runner providers.\n", installation.Run("prices", "import", testdata("prices.json")))
		waitForOrder(t, owner, providers, "modal", "daytona", "vercel")

		require.Equal(t,
			"Updated 2 providers: daytona, e2b\nIgnored, skipped by the benchmark: vercel\nIgnored, not in the price book: mystery\n",
			installation.Run("prices", "import-benchmark", testdata("burst.json")))
		waitForOrder(t, owner, []string{"vercel", "daytona"}, "vercel", "daytona")
	})
}

func TestAnExportImportsUnchangedHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	source := harness.Install(t)
	source.Run("prices", "import", testdata("prices.json"))
	source.Run("prices", "import-benchmark", testdata("burst.json"))
	exported := source.Run("prices", "export")
	require.Contains(t, exported, "Zürich")

	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(exported)
	require.NoError(t, err)
	for _, saved := range []string{exported, "\uFEFF" + strings.ReplaceAll(exported, "\n", "\r\n"), powerShell} {
		target := harness.Install(t)
		_, err := target.Try(saved, "prices", "import", "-")
		require.NoError(t, err)
		require.Equal(t, exported, target.Run("prices", "export"))
	}
}

func TestAFailedImportSaysWhyAndChangesNothing(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	before := installation.Run("prices", "export")
	negativePrice := strings.Replace(before, `"usd_per_gib_hour": 0.024012`, `"usd_per_gib_hour": -1`, 1)
	for text, want := range map[string]string{
		negativePrice:             "nothing was imported: modal: usd_per_gib_hour: must be from 0",
		"{\n  \"version\": 1,\n}": "nothing was imported: Expected JSON, but at byte 19, on line 3",
	} {
		_, err := installation.Try(text, "prices", "import", "-")
		require.ErrorContains(t, err, want)
	}
	require.Equal(t, before, installation.Run("prices", "export"))
}

// The two files have every field of ComputeSDK's published results, with made-up figures.
func TestAFullBenchmarkResultImports(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	providers := []string{"modal", "blaxel", "mystery"}
	installation.Run("prices", "import-benchmark", testdata("burst-healthy.json"))
	owner := serveWithRouting(installation)
	waitForOrder(t, owner, providers, "blaxel", "modal", "mystery")

	output := installation.Run("prices", "import-benchmark", testdata("burst-degraded.json"))
	require.Contains(t, output, "skipped by the benchmark: just-bash")
	waitForOrder(t, owner, providers, "modal", "mystery", "blaxel")
}
