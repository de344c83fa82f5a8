// Package harness builds the real binary, runs it, and points a real browser at it.
package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/e2e/binary"
	"autopilot/handlers/github/githubtest"
)

const (
	// binaryEnv names a binary to test. Without it, the harness builds one.
	binaryEnv = "AUTOPILOT_BIN"

	// raceBinaryEnv names a binary built with -race, which is then preferred. Any race that it reports fails the test.
	raceBinaryEnv = "AUTOPILOT_RACE_BIN"
)

// scratch is a temporary directory for the files that all tests share.
var scratch string

// Main is a package's TestMain: it runs the tests, then removes the binary and closes the browser.
func Main(m *testing.M) {
	var err error
	scratch, err = os.MkdirTemp("", "autopilot-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	defer closeBrowser()
	m.Run()
}

// Root returns a path in the repository.
func Root(elem ...string) string {
	return filepath.Join(append([]string{moduleDir()}, elem...)...)
}

var moduleDir = sync.OnceValue(func() string {
	path, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic("find the repository: " + err.Error())
	}
	return filepath.Dir(string(path))
})

var plainBinary = sync.OnceValues(func() (string, error) {
	if built := os.Getenv(binaryEnv); built != "" {
		return built, nil
	}
	path := filepath.Join(scratch, "autopilot")
	return path, binary.Build(context.Background(), path)
})

// Installation is an empty folder in which the binary is run.
type Installation struct {
	Dir string
	Env []string // added to every command's environment
	// GitHub is the stand-in that servers connect to unless a test names another, so that none can reach the real one.
	GitHub *githubtest.Server

	t          testing.TB
	raceBinary string // empty if the plain binary is used
	raceLogDir string
}

// Install returns a new installation on the default SQLite file.
func Install(t testing.TB) *Installation {
	t.Helper()
	installation := &Installation{Dir: t.TempDir(), t: t, raceBinary: os.Getenv(raceBinaryEnv), raceLogDir: t.TempDir()}
	installation.GitHub = githubtest.Start(t, githubtest.Options{})

	// Cleanups run in reverse order, so this one runs after the installation's servers have stopped.
	t.Cleanup(installation.failOnRaceReports)
	return installation
}

// WithoutRaceDetector makes the installation use the plain binary. It is for tests that the detector would distort,
// because it multiplies memory use and run time.
func (i *Installation) WithoutRaceDetector() *Installation {
	i.raceBinary = ""
	return i
}

func (i *Installation) failOnRaceReports() {
	logs, err := os.ReadDir(i.raceLogDir)
	require.NoError(i.t, err)

	for _, log := range logs {
		report, err := os.ReadFile(filepath.Join(i.raceLogDir, log.Name()))
		require.NoError(i.t, err)
		i.t.Errorf("the binary has a data race:\n%s", report)
	}
}

func (i *Installation) binary() string {
	i.t.Helper()
	if i.raceBinary != "" {
		return i.raceBinary
	}

	path, err := plainBinary()
	require.NoError(i.t, err)
	return path
}

// InstallOn returns a new installation on a SQLite path or a postgres:// URL.
func InstallOn(t testing.TB, target string) *Installation {
	t.Helper()
	installation := Install(t)
	installation.Env = []string{"AUTOPILOT_DB=" + target}
	return installation
}

// Command prepares the binary with args.
func (i *Installation) Command(args ...string) *exec.Cmd {
	i.t.Helper()
	command := exec.CommandContext(context.Background(), i.binary(), args...)
	command.Dir = i.Dir
	command.Env = slices.Concat(os.Environ(), []string{"AUTOPILOT_GITHUB_API_URL=" + i.GitHub.APIURL}, i.Env)

	// Race reports go to files, so that one is not lost when a test kills the process or ignores its output.
	command.Env = append(command.Env, fmt.Sprintf("GORACE=atexit_sleep_ms=0 log_path=%q", filepath.Join(i.raceLogDir, "race")))
	return command
}

// Try runs a command that may fail. The error includes what the command wrote to standard error.
func (i *Installation) Try(stdin string, args ...string) (stdout string, err error) {
	i.t.Helper()
	var stderr bytes.Buffer
	command := i.Command(args...)
	command.Stdin = strings.NewReader(stdin)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("autopilot %s: %w: %s", args[0], err, &stderr)
	}
	return string(output), err
}

// Run runs a command that must succeed, and returns its standard output.
func (i *Installation) Run(args ...string) string {
	i.t.Helper()
	stdout, err := i.Try("", args...)
	require.NoError(i.t, err)
	return stdout
}
