package db_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"autopilot/db"
	"autopilot/db/dbtest"
)

// openWithShortLog returns a database with an empty table named filler.
func openWithShortLog(t *testing.T, limit int64) (database *db.DB, path string) {
	path = dbtest.SQLitePath(t)
	database = dbtest.Open(t, path)
	require.NoError(t, database.LimitLog(t.Context(), limit))
	require.NoError(t, db.Exec(t.Context(), database, "create a table", `CREATE TABLE filler (bytes BYTEA)`))
	return database, path
}

func TestTheLogStartsAgainThoughReportsAlwaysOverlap(t *testing.T) {
	const limit = 1 << 20
	database, path := openWithShortLog(t, limit)

	// Each report lasts until the next has begun, or has plainly been held back.
	ctx, stop := context.WithCancel(t.Context())
	begun := make(chan struct{})
	var reports errgroup.Group
	for range 2 {
		reports.Go(func() (err error) {
			for err == nil {
				err = database.ReadReport(ctx, func(tx db.Tx) error {
					_, err := db.Get[int](ctx, tx, "count rows", `SELECT COUNT(*) FROM filler`)
					select {
					case begun <- struct{}{}:
					default:
					}
					select {
					case <-begun:
					case <-time.After(100 * time.Millisecond):
					}
					return err
				})
			}
			return err
		})
	}

	var longest int64
	require.Eventually(t, func() bool {
		err := db.Exec(ctx, database, "add a row", `INSERT INTO filler VALUES (zeroblob(100000))`)
		log, statErr := os.Stat(path + "-wal")
		if err != nil || statErr != nil {
			return false
		}
		longest = max(longest, log.Size())
		return longest > limit && log.Size() <= limit
	}, time.Minute, 5*time.Millisecond)
	stop()
	require.Error(t, reports.Wait())
}
