package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/sandboxstore"
)

const (
	checkTimeout = 5 * time.Minute
	faultsShown  = 20
)

// faults are the ways in which the server's state differs from what it acknowledged.
type faults []string

func (f *faults) add(format string, args ...any) {
	*f = append(*f, fmt.Sprintf(format, args...))
}

func (f faults) err() error {
	if len(f) == 0 {
		return nil
	}
	return fmt.Errorf("the checks found %d faults, such as:\n%s", len(f), strings.Join(f[:min(len(f), faultsShown)], "\n"))
}

// check looks at what the kills left before it sends anything. It then finishes every script, so that the totals are known.
func (s *soak) check(ctx context.Context, c *client) error {
	database, err := db.Open(ctx, s.database)
	if err != nil {
		return err
	}
	defer database.Close()
	if err := s.checkStored(ctx, database, c); err != nil {
		return fmt.Errorf("after the last kill: %w", err)
	}

	for _, stream := range s.streams {
		if err := stream.finish(ctx, c); err != nil {
			return err
		}
	}
	var found faults
	return errors.Join(
		s.checkStored(ctx, database, c),
		s.sandboxes.checkTotals(ctx, c, &found),
		s.ci.checkTotals(ctx, c, &found),
		s.receiver.check(ctx, database, s.budgets, &found),
		found.err(),
	)
}

func (s *soak) checkStored(ctx context.Context, database *db.DB, c *client) error {
	_, sandboxErr := sandboxstore.New(database).Verify(ctx)
	_, ciErr := cistore.Verify(ctx, database)
	var found faults
	return errors.Join(
		sandboxErr,
		ciErr,
		checkIntegrity(ctx, database, &found),
		s.sandboxes.checkStored(ctx, database, &found),
		s.ci.checkStored(ctx, database, &found),
		s.budgets.checkStored(ctx, database, c, &found),
		found.err(),
	)
}

func checkIntegrity(ctx context.Context, database *db.DB, found *faults) error {
	if database.Dialect() != db.SQLite {
		return nil
	}
	reservations, err := database.Sidecar(ctx, "budget_reservations")
	if err != nil {
		return err
	}
	for _, file := range []*db.DB{database, reservations} {
		lines, err := db.Select[string](ctx, file, "check the file", `PRAGMA integrity_check`)
		if err != nil {
			return err
		}
		if !slices.Equal(lines, []string{"ok"}) {
			found.add("SQLite's integrity check says %q", lines)
		}
	}
	return nil
}

// valuesByKey groups the column v of a query by its column k.
func valuesByKey[V any](ctx context.Context, database *db.DB, query string) (map[string][]V, error) {
	type row struct {
		Key   string `db:"k"`
		Value V      `db:"v"`
	}
	values := map[string][]V{}
	return values, db.Each(ctx, database, "read what is stored", func(r row) error {
		values[r.Key] = append(values[r.Key], r.Value)
		return nil
	}, query)
}
