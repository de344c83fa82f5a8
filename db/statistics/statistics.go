// Package statistics keeps PostgreSQL's planner informed about tables that grow faster than autovacuum looks at them.
//
// With no statistics the planner takes an organization to own 0.5% of a table, where it often owns all of it. It then finds a
// few ids by reading all of the organization's rows, through any index that starts with org_id. No planner setting corrects
// that guess. A prepared statement also keeps the plan that it got while its table was empty. ANALYZE ends both, in every session.
package statistics

import (
	"context"
	"log/slog"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/background"
)

const (
	interval       = time.Second
	refreshTimeout = time.Minute
	// minPages leaves out a table so small that any plan is quick.
	minPages = 4
)

// Maintain calls Refresh every second until ctx ends. On SQLite, whose queries name their indexes, it returns at once.
func Maintain(ctx context.Context, database *db.DB) {
	if database.Dialect() != db.Postgres {
		return
	}
	failing := false
	for background.Sleep(ctx, interval) {
		_, err := Refresh(ctx, database)
		if err != nil && !failing && ctx.Err() == nil && domain.CodeOf(err) != domain.CodeUnavailable {
			slog.WarnContext(ctx, "could not refresh PostgreSQL's statistics", "error", err)
		}
		failing = err != nil
	}
}

// Refresh analyzes the organizations' tables that have doubled since they were last measured, and returns their names.
// Autovacuum comes to a large table long before it doubles, so this does nothing in a database of some age.
func Refresh(ctx context.Context, database *db.DB) (tables []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	// MATERIALIZED keeps the size from being asked of any other relation.
	tables, err = db.Select[string](ctx, database, "list the tables that have outgrown their statistics", `
		WITH ours AS MATERIALIZED (
			SELECT oid, relname, relpages FROM pg_class c
			WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
				AND pg_has_role(relowner, 'USAGE') AND EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attname = 'org_id')
		)
		SELECT quote_ident(relname) FROM ours
		WHERE pg_relation_size(oid) / CAST(current_setting('block_size') AS BIGINT) >= greatest(2 * CAST(relpages AS BIGINT), ?)
		ORDER BY relname`, minPages)
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		// Whoever holds the lock is another server or autovacuum, at the same work.
		if err := db.Exec(ctx, database, "analyze "+table, `ANALYZE (SKIP_LOCKED) `+table); err != nil {
			return nil, err
		}
	}
	return tables, nil
}
