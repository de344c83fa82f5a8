package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/e2e/harness"
)

// A limit on the size of the server's files makes the kernel refuse its writes, and needs no root, as a small disk would.
func TestAFullDiskStopsEventsButNotRouting(t *testing.T) {
	t.Parallel()
	database := dbtest.SQLitePath(t)
	server := harness.InstallOn(t, database).Serve()
	requireRidesOut(t, server, database, func(*apptest.Client) func() {
		var roomy unix.Rlimit
		require.NoError(t, unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, nil, &roomy))
		require.NoError(t, unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 0, Max: roomy.Max}, nil))
		return func() { require.NoError(t, unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, &roomy, nil)) }
	})
}
