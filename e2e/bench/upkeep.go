package main

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/background"
)

// awaitUpkeep waits for the work that a server does on its sandboxes once a minute, as it would have over a real month.
func awaitUpkeep(ctx context.Context, servers ...*server) error {
	for _, s := range servers {
		if err := s.awaitUpkeep(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) awaitUpkeep(ctx context.Context) error {
	database, err := db.Open(ctx, s.database)
	if err != nil {
		return err
	}
	defer database.Close()

	for {
		isDue, err := db.Get[bool](ctx, database, "check for upkeep", `
			SELECT EXISTS (SELECT 1 FROM sandbox_weekly_peaks WHERE raised > measured_at)
				OR EXISTS (SELECT 1 FROM sandbox_runs`+database.IndexedBy("sandbox_runs_to_finalize")+`WHERE final_at <= ?)`, time.Now().UnixMilli())
		if err != nil || !isDue {
			return err
		}
		if !background.Sleep(ctx, time.Second) {
			return ctx.Err()
		}
	}
}
