package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/e2e/harness"
)

// A file size limit makes the kernel refuse the server's writes, as a full disk does. Unlike a small disk, it needs no root.
func TestAFullDiskStopsEventsButNotRouting(t *testing.T) {
	t.Parallel()
	database := dbtest.SQLitePath(t)
	server := harness.InstallOn(t, database).Serve()
	requireSurvivesOutage(t, server, database, func(*apptest.Client) func() {
		var original unix.Rlimit
		require.NoError(t, unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, nil, &original))
		require.NoError(t, unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 0, Max: original.Max}, nil))
		return func() { require.NoError(t, unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, &original, nil)) }
	})
}
