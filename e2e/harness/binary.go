// Package harness builds the real binary, runs it, and points a real browser at it.
package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// scratch holds what a test run builds once.
var scratch string

// Main is a package's TestMain: it runs the tests, then removes the binary and closes the browser.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "autopilot-e2e-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	defer closeBrowser()
	m.Run()
}

// Root returns a path in the repository.
func Root(elem ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, elem...)...)
}

var binary = sync.OnceValues(func() (string, error) {
	if built := os.Getenv("AUTOPILOT_BIN"); built != "" {
		return built, nil
	}
	path := filepath.Join(scratch, "autopilot")
	build := exec.CommandContext(context.Background(), "go", "build", "-o", path, "./cmd/autopilot")
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, nil
})

// Installation is an empty folder in which the binary is run.
type Installation struct {
	Dir string
	Env []string // added to every command's environment
	t   testing.TB
}

// Install returns a new installation on the default SQLite file.
func Install(t testing.TB) *Installation {
	t.Helper()
	return &Installation{Dir: t.TempDir(), t: t}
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
	path, err := binary()
	require.NoError(i.t, err)
	command := exec.CommandContext(context.Background(), path, args...)
	command.Dir = i.Dir
	command.Env = append(os.Environ(), i.Env...)
	return command
}

// Try runs a command to its end. Its error includes what it wrote to standard error.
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
