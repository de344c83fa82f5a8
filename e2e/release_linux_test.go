package e2e

import (
	"debug/buildinfo"
	"debug/elf"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/e2e/harness"
)

func TestTheReleaseBinaryNeedsNothingBesideIt(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	output, err := exec.CommandContext(t.Context(), harness.Root("cmd", "release"), "1.2.3-rc.1", dist).CombinedOutput()
	require.NoError(t, err, "%s", output)
	binary := filepath.Join(dist, "autopilot-1.2.3-rc.1-linux-"+runtime.GOARCH)

	check := exec.CommandContext(t.Context(), "sha256sum", "--check", binary+".sha256")
	check.Dir = dist
	require.NoError(t, check.Run())
	requireStatic(t, binary)

	installation := harness.Install(t)
	alone := func(args ...string) *exec.Cmd {
		command := exec.Command(binary, args...)
		command.Dir = installation.Dir
		command.Env = []string{}
		return command
	}
	version, err := alone("version").Output()
	require.NoError(t, err)
	assert.Regexp(t, `^autopilot 1\.2\.3-rc\.1, commit \w+\ntime zones \d{4}[a-z]+, `, string(version))

	// The name has to be looked up, which is where a static binary that leaves it to glibc fails.
	server := installation.Start(alone("demo", "--addr", "localhost:0"))
	client := apptest.NewClient(t, server.URL).SignIn(server.Printed(`Email: +(\S+)`), server.Printed(`Password: +(\S+)`))
	page := client.Get("/autopilot/overview").Page(http.StatusOK)
	assert.Contains(t, page.Text(), "Sample data.")
	assert.Regexp(t, `\$[1-9]`, page.Find("[data-figure]").Text())
	assert.Equal(t, http.StatusOK, client.Get(page.Find("link[rel=stylesheet]").AttrOr("href", "")).Status)

	require.NoError(t, server.Stop())
	left, err := os.ReadDir(installation.Dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func requireStatic(t *testing.T, binary string) {
	file, err := elf.Open(binary)
	require.NoError(t, err)
	defer file.Close()
	for _, segment := range file.Progs {
		require.NotContains(t, []elf.ProgType{elf.PT_INTERP, elf.PT_DYNAMIC}, segment.Type)
	}

	// Even a static glibc loads libraries to look up hosts and users.
	build, err := buildinfo.ReadFile(binary)
	require.NoError(t, err)
	require.Contains(t, build.Settings, debug.BuildSetting{Key: "-tags", Value: "netgo,osusergo"})
}

func TestTheReleaseBuildRefusesAVersionThatIsNoFileName(t *testing.T) {
	t.Parallel()
	output, err := exec.CommandContext(t.Context(), harness.Root("cmd", "release"), "release/1 2", t.TempDir()).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "the version must be letters, digits")
}
