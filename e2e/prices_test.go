package e2e

import (
	"os"
	"path/filepath"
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

// publishedBenchmarksEnv names a folder that holds ComputeSDK's own results, which are not ours to commit.
const publishedBenchmarksEnv = "AUTOPILOT_TEST_BENCHMARKS"

func routingOn(installation *harness.Installation) *apptest.Client {
	server := installation.Serve()
	owner := server.SignedIn(server.AddUser(account.Owner))
	owner.Put(sandboxesAPI+"/autopilot/settings", `{"enabled":true}`).Data()
	return owner
}

// awaitOrder gives the server the time that it has to notice a command's change, and much to spare.
func awaitOrder(t *testing.T, client *apptest.Client, providers []string, want ...string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if routeMD(client, providers...).Order[0] == want[0] {
			break
		}
	}
	require.Equal(t, want, routeMD(client, providers...).Order)
}

func TestARunningServerFollowsImports(t *testing.T) {
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		installation := harness.InstallOn(t, target)
		providers := []string{"modal", "daytona", "vercel"}
		owner := routingOn(installation)
		awaitOrder(t, owner, providers, "daytona", "modal", "vercel")

		require.Equal(t, "Imported 1 sandbox and 0 runner providers.\n", installation.Run("prices", "import", harness.Root("e2e", "testdata", "prices.json")))
		awaitOrder(t, owner, providers, "modal", "daytona", "vercel")

		require.Equal(t, "Updated 2 providers: daytona, e2b\nIgnored, skipped by the benchmark: vercel\nIgnored, not in the price book: mystery\n",
			installation.Run("prices", "import-benchmark", harness.Root("e2e", "testdata", "burst.json")))
		awaitOrder(t, owner, []string{"vercel", "daytona"}, "vercel", "daytona")
	})
}

func TestAnExportImportsUnchangedHoweverItWasSaved(t *testing.T) {
	source := harness.Install(t)
	source.Run("prices", "import", harness.Root("e2e", "testdata", "prices.json"))
	source.Run("prices", "import-benchmark", harness.Root("e2e", "testdata", "burst.json"))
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
	installation := harness.Install(t)
	before := installation.Run("prices", "export")
	for text, want := range map[string]string{
		strings.Replace(before, `"usd_per_gib_hour": 0.024012`, `"usd_per_gib_hour": -1`, 1): "nothing was imported: modal: usd_per_gib_hour: must be from 0",
		"{\n  \"version\": 1,\n}": "nothing was imported: Expected JSON, but at byte 19, on line 3",
	} {
		_, err := installation.Try(text, "prices", "import", "-")
		require.ErrorContains(t, err, want)
	}
	require.Equal(t, before, installation.Run("prices", "export"))
}

func TestThePublishedBenchmarksImport(t *testing.T) {
	folder := os.Getenv(publishedBenchmarksEnv)
	if folder == "" {
		folder = harness.Root("..", "shared", "public", "computesdk-benchmark")
	}
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("set %s to a folder with ComputeSDK's burst results of 2026-04-01 and 2026-05-05", publishedBenchmarksEnv)
	}
	installation := harness.Install(t)
	providers := []string{"modal", "blaxel", "mystery"}
	installation.Run("prices", "import-benchmark", filepath.Join(folder, "burst-2026-05-05.json"))
	owner := routingOn(installation)
	awaitOrder(t, owner, providers, "blaxel", "modal", "mystery")

	require.Contains(t, installation.Run("prices", "import-benchmark", filepath.Join(folder, "burst-2026-04-01.json")), "skipped by the benchmark: just-bash")
	awaitOrder(t, owner, providers, "modal", "mystery", "blaxel")
}
