package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/sandboxstore"
	"autopilot/domain/sandbox"
)

type copyCommand struct {
	databaseFlag
	To string `help:"The postgres:// URL of an empty database." required:"" placeholder:"URL"`
}

func (cmd copyCommand) Run(ctx context.Context) error {
	if db.DialectOf(cmd.To) != db.Postgres {
		return errors.New("--to must be a postgres:// URL; for a copy in a file, run `autopilot backup`")
	}
	if err := db.RequireFile(cmd.DB); err != nil {
		return err
	}
	source, err := db.Open(ctx, cmd.DB)
	if err != nil {
		return fmt.Errorf("--db: %w", err)
	}
	defer source.Close()
	target, err := db.Open(ctx, cmd.To)
	if err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	defer target.Close()

	// A source that was upgraded just now has nothing packed yet, and could not be checked.
	if err := app.FinishUpgrade(ctx, source); err != nil {
		return fmt.Errorf("--db: %w", err)
	}
	watch, err := source.Watch(ctx)
	if err != nil {
		return fmt.Errorf("--db: %w", err)
	}
	defer watch.Close()

	err = db.Copy(ctx, source, target, func(table string, copied, total int64) {
		fmt.Printf("%-28s %d of %d rows\n", table, copied, total)
	})
	if err != nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	return compareTotals(ctx, source, target, watch)
}

// totals is what a database's sandboxes and CI jobs add up to.
type totals struct {
	sandboxes sandbox.Totals
	ci        cistore.Figures
}

func verifiedTotals(ctx context.Context, database *db.DB) (t totals, err error) {
	if t.sandboxes, err = sandboxstore.New(database).Verify(ctx); err != nil {
		return t, err
	}
	t.ci, err = cistore.Verify(ctx, database)
	return t, err
}

func compareTotals(ctx context.Context, source, target *db.DB, watch *db.Watch) error {
	fmt.Println("Every row matches. Checking the totals…")
	copied, err := verifiedTotals(ctx, target)
	if err != nil {
		return fmt.Errorf("check the target: %w", err)
	}
	current, err := verifiedTotals(ctx, source)
	if err != nil {
		return fmt.Errorf("check the source: %w", err)
	}

	where := " in both databases"
	if copied != current {
		changed, err := watch.Changed(ctx)
		if err != nil {
			return fmt.Errorf("check the source: %w", err)
		}
		if !changed {
			return fmt.Errorf("do not use the target: its totals are %+v, but the source's are %+v", copied, current)
		}
		fmt.Fprintln(os.Stderr, "Warning: the source's sandboxes or CI jobs have changed since the copy began, and the target lacks those changes. "+
			"To move for good, stop the server and copy again, into a new database.")
		where = ""
	}
	fmt.Printf("Copied %d sandboxes, costing $%s%s.\n", copied.sandboxes.Sandboxes, copied.sandboxes.Cost, where)
	fmt.Printf("Copied %d CI jobs, costing $%s%s.\n", copied.ci.Reported.Jobs, copied.ci.Reported.Cost, where)
	return nil
}
