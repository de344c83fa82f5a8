package db_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"autopilot/db"
)

// Without its lock on the database file, another process that closes the database would delete the log, and the commits in it.
func TestStartingTheLogAgainKeepsTheDatabaseFileLocked(t *testing.T) {
	const limit = 1 << 16
	database, path := openWithShortLog(t, limit)
	require.NoError(t, db.Exec(t.Context(), database, "fill the log", `INSERT INTO filler VALUES (zeroblob(100000))`))
	require.Eventually(t, func() bool {
		err := db.Exec(t.Context(), database, "add a row", `INSERT INTO filler VALUES (NULL)`)
		log, statErr := os.Stat(path + "-wal")
		return err == nil && statErr == nil && log.Size() <= limit
	}, time.Minute, 5*time.Millisecond)

	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	// Unlike F_GETLK, this also finds the locks of its own process.
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	require.NoError(t, unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock))
	require.EqualValues(t, unix.F_RDLCK, lock.Type)
}
