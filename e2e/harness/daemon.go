package harness

import (
	"context"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// daemon is a folder in which PostgreSQL or PgBouncer runs. Each listens only on a socket in that folder, and is reached
// through a Proxy, so that no port can be taken between being chosen and being used.
type daemon struct {
	t     testing.TB
	dir   string
	owner *syscall.Credential // nil unless the tests run as root, which both programs refuse
}

func newDaemon(t testing.TB) daemon {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "autopilot-") //nolint:usetesting // t.TempDir is closed to other users, and too long for a socket
	require.NoError(t, err)
	d := daemon{t: t, dir: dir}
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := os.ReadFile(d.path("log"))
			t.Logf("the log in %s:\n%s", dir, log)
		}
		require.NoError(t, os.RemoveAll(dir))
	})

	if os.Getuid() == 0 {
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		require.NoError(t, os.Chown(dir, uid, gid))
		d.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return d
}

// programFrom returns the path that e2e/check has put in a variable, and skips the test if there is none.
func programFrom(t testing.TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Skipf("%s is not set; the README's test command sets it", variable)
	}
	return path
}

func (d daemon) path(name string) string {
	return filepath.Join(d.dir, name)
}

func (d daemon) socket() net.Addr {
	return &net.UnixAddr{Net: "unix", Name: d.path(".s.PGSQL.5432")}
}

func (d daemon) write(name, content string) {
	d.t.Helper()
	require.NoError(d.t, os.WriteFile(d.path(name), []byte(content), 0o600))
	if d.owner != nil {
		require.NoError(d.t, os.Chown(d.path(name), int(d.owner.Uid), int(d.owner.Gid)))
	}
}

func (d daemon) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), program, args...)
	command.Dir = d.dir
	command.SysProcAttr = &syscall.SysProcAttr{Credential: d.owner}
	return command
}

func (d daemon) run(program string, args ...string) {
	d.t.Helper()
	output, err := d.command(program, args...).CombinedOutput()
	require.NoError(d.t, err, string(output))
}

// start runs a program until the test ends, or until stop sends it a signal.
func (d daemon) start(signal os.Signal, program string, args ...string) (stop func()) {
	d.t.Helper()
	log, err := os.OpenFile(d.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(d.t, err)
	defer log.Close()
	command := d.command(program, args...)
	command.Stdout = log
	command.Stderr = log
	require.NoError(d.t, command.Start())

	stop = sync.OnceFunc(func() {
		_ = command.Process.Signal(signal) // This fails only if the process has already exited.
		_ = command.Wait()                 // The error only names the signal.
	})
	d.t.Cleanup(stop)
	return stop
}
