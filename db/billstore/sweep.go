package billstore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
)

// chunksPerDelete keeps each transaction of a sweep short.
const chunksPerDelete = 32

func (s *Store) Abandon(ctx context.Context, importID string) error {
	return db.Exec(ctx, s.db, "abandon an import", `UPDATE bill_imports SET staged = FALSE WHERE id = ? AND staged`, importID)
}

// Sweep needs no lock, because a line that is neither staged nor in effect can never come into effect.
func (s *Store) Sweep(ctx context.Context, orgID string, stagedBefore time.Time) error {
	err := db.Exec(ctx, s.db, "abandon stalled imports",
		`UPDATE bill_imports SET staged = FALSE WHERE org_id = ? AND staged AND updated_at < ?`, orgID, db.UnixMillis(stagedBefore))
	if err != nil {
		return err
	}

	unused, err := db.Select[chunkKey](ctx, s.db, "list the unused lines of bills", `
		SELECT c.import_id, c.day, c.provider, c.batch
		FROM bill_imports i JOIN bill_chunks c ON c.import_id = i.id
		WHERE i.org_id = ? AND NOT i.staged AND NOT EXISTS (
			SELECT 1 FROM bill_days d WHERE d.org_id = i.org_id AND d.day = c.day AND d.provider = c.provider AND d.import_id = i.id)
		ORDER BY c.import_id, c.batch`, orgID)
	if err != nil {
		return err
	}
	for keys := range slices.Chunk(unused, chunksPerDelete) {
		if err := s.db.Write(ctx, func(tx db.Tx) error { return deleteChunks(ctx, tx, keys) }); err != nil {
			return err
		}
	}

	return db.Exec(ctx, s.db, "delete emptied imports", `
		DELETE FROM bill_imports
		WHERE org_id = ? AND NOT staged AND NOT EXISTS (SELECT 1 FROM bill_chunks c WHERE c.import_id = bill_imports.id)`, orgID)
}

func deleteChunks(ctx context.Context, tx db.Tx, keys []chunkKey) error {
	for _, key := range keys {
		err := db.Exec(ctx, tx, "delete the unused lines of a bill",
			`DELETE FROM bill_chunks WHERE import_id = ? AND day = ? AND provider = ? AND batch = ?`, key.ImportID, key.Day, key.Provider, key.Batch)
		if err != nil {
			return err
		}
	}
	return nil
}
