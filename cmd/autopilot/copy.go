package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"autopilot/db"
	"autopilot/db/sandboxstore"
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

	err = db.Copy(ctx, source, target, func(table string, copied, total int64) {
		fmt.Printf("%-28s %d of %d rows\n", table, copied, total)
	})
	if err != nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	return compareTotals(ctx, source, target)
}

func compareTotals(ctx context.Context, source, target *db.DB) error {
	fmt.Println("Every row matches. Checking the totals…")
	copied, err := sandboxstore.New(target).Verify(ctx)
	if err != nil {
		return fmt.Errorf("check the target: %w", err)
	}
	current, err := sandboxstore.New(source).Verify(ctx)
	if err != nil {
		return fmt.Errorf("check the source: %w", err)
	}
	if copied != current {
		fmt.Fprintln(os.Stderr, "Warning: the source has taken events since the copy began, and the target lacks them. "+
			"To move for good, stop the server and copy again, into a new database.")
		fmt.Printf("Copied %d sandboxes, costing $%s.\n", copied.Sandboxes, copied.Cost)
		return nil
	}
	fmt.Printf("Copied %d sandboxes, costing $%s in both databases.\n", copied.Sandboxes, copied.Cost)
	return nil
}
