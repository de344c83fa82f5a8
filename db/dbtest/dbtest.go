// Package dbtest gives tests real, empty databases.
package dbtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/domain/account"
)

// PostgresEnv names the URL of a PostgreSQL server on which tests may create databases. The test command sets it.
const PostgresEnv = "AUTOPILOT_TEST_POSTGRES"

// Each runs test once on SQLite and once on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, database *db.DB)) {
	t.Helper()
	EachTarget(t, func(t *testing.T, target string) { test(t, Open(t, target)) })
}

// EachTarget is Each for a test that opens the database itself, or passes it to a process.
func EachTarget(t *testing.T, test func(t *testing.T, target string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLitePath(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, PostgresURL(t)) })
}

// SQLite opens a new SQLite database.
func SQLite(t testing.TB) *db.DB {
	t.Helper()
	return Open(t, SQLitePath(t))
}

// Open opens target until the test ends.
func Open(t testing.TB, target string) *db.DB {
	t.Helper()
	database, err := db.Open(t.Context(), target)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, database.Close()) })
	return database
}

// SQLitePath returns the path of a SQLite database that does not exist yet.
func SQLitePath(t testing.TB) string {
	t.Helper()
	return filepath.Join(t.TempDir(), "autopilot.db")
}

// PostgresURL creates an empty PostgreSQL database, which is dropped when the test ends.
func PostgresURL(t testing.TB) string {
	t.Helper()
	server := os.Getenv(PostgresEnv)
	if server == "" {
		t.Skipf("%s is not set; the README's test command starts PostgreSQL and sets it", PostgresEnv)
	}
	target, drop, err := CreatePostgres(t.Context(), server)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, drop()) })
	return target
}

// CreatePostgres creates an empty database on a server, and returns its URL and a function that drops it.
func CreatePostgres(ctx context.Context, server string) (target string, drop func() error, err error) {
	address, err := url.Parse(server)
	if err != nil {
		return "", nil, err
	}
	admin, err := sql.Open(string(db.Postgres), server)
	if err != nil {
		return "", nil, err
	}
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := admin.ExecContext(ctx, "CREATE DATABASE "+name); err != nil {
		return "", nil, errors.Join(err, admin.Close())
	}

	address.Path = name
	return address.String(), func() error {
		_, err := admin.ExecContext(context.WithoutCancel(ctx), "DROP DATABASE "+name+" WITH (FORCE)")
		return errors.Join(err, admin.Close())
	}, nil
}

// Owner stores a new organization and returns its signed-in owner.
func Owner(t testing.TB, database *db.DB) account.Caller {
	t.Helper()
	id := uuid.NewString()
	err := db.Exec(t.Context(), database, "add an organization",
		`INSERT INTO organizations (id, name, name_key, time_zone, created_at) VALUES (?, 'Acme', ?, 'UTC', 0)`, id, id)
	require.NoError(t, err)
	return account.Caller{
		User: account.User{ID: uuid.NewString(), Email: "owner@example.com"},
		Org:  account.Organization{ID: id, Name: "Acme", Zone: time.UTC},
		Role: account.Owner,
	}
}
