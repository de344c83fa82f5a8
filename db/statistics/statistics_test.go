package statistics_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/db/statistics"
)

func TestALookupReadsOnlyItsOwnRowsOnceItsTableHasGrown(t *testing.T) {
	ctx := t.Context()
	database := dbtest.Open(t, dbtest.PostgresURL(t))
	exec := func(statement string, args ...any) {
		require.NoError(t, db.Exec(ctx, database, "prepare the test", statement, args...))
	}
	grow := func(from, to int) {
		exec(`INSERT INTO things SELECT 'acme', n, repeat('x', 200) FROM generate_series(CAST(? AS INT), ?) n`, from, to)
	}
	refresh := func() []string {
		tables, err := statistics.Refresh(ctx, database)
		require.NoError(t, err)
		return tables
	}

	ids := make([]int, 64)
	for i := range ids {
		ids[i] = i + 1
	}
	rowsRead := func() (read int) {
		require.NoError(t, database.Read(ctx, func(tx db.Tx) error {
			const count = `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'things'`
			before, err := db.Get[int](ctx, tx, "count the rows read", count)
			require.NoError(t, err)
			_, err = db.SelectIn[string](ctx, tx, "look things up", ids, `SELECT filler FROM things WHERE org_id = ? AND id IN`, "acme")
			require.NoError(t, err)
			after, err := db.Get[int](ctx, tx, "count the rows read", count)
			read = after - before
			return err
		}))
		return read
	}

	exec(`CREATE TABLE things (org_id TEXT, id BIGINT, filler TEXT, PRIMARY KEY (org_id, id)) WITH (autovacuum_enabled = off)`)
	exec(`CREATE TABLE not_ours WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 10000) AS id`)
	require.Empty(t, refresh())
	for range 10 { // PostgreSQL settles on a plan after five runs.
		require.Zero(t, rowsRead())
	}

	grow(1, 20_000)
	t.Log("with no statistics, the lookup read", rowsRead(), "rows")
	require.Equal(t, []string{"things"}, refresh())
	require.Equal(t, len(ids), rowsRead())

	grow(20_001, 30_000)
	require.Empty(t, refresh())
	grow(30_001, 41_000)
	require.Equal(t, []string{"things"}, refresh())
}
