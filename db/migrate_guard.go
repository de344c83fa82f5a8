package db

import (
	"bytes"
	"errors"
	"fmt"
	"testing/fstest"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	upMarker = "-- +goose Up"

	// alreadyApplied is an SQLSTATE of our own.
	alreadyApplied = "AP001"

	// migrationGuard takes the lock that earlier releases held for a session, so that it keeps those out too.
	migrationGuard = `SELECT pg_advisory_xact_lock(%d);
DO $$ BEGIN IF EXISTS (SELECT 1 FROM %s WHERE version_id = %d) THEN RAISE 'another server was first' USING ERRCODE = '%s'; END IF; END $$;
`
)

// guardMigrations lets servers that start together on PostgreSQL apply each migration once. Its transaction waits for any
// other's, and fails if that one has done the work. Goose's own lock belongs to a session, which a pooler would hand to
// someone else with the lock still held.
func guardMigrations(files fstest.MapFS) error {
	for name, file := range files {
		version, err := goose.NumericComponent(name)
		if err != nil {
			return err
		}
		before, after, found := bytes.Cut(file.Data, []byte(upMarker))
		if !found {
			return fmt.Errorf("migration %s lacks the line %q", name, upMarker)
		}
		guard := fmt.Sprintf(migrationGuard, lock.DefaultLockID, versionTable, version, alreadyApplied)
		file.Data = fmt.Appendf(nil, "%s%s\n%s%s", before, upMarker, guard, after)
	}
	return nil
}

func isAlreadyApplied(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == alreadyApplied
}
