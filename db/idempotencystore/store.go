// Package idempotencystore keeps the requests that are under way or were lately done.
package idempotencystore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/idempotency"
)

// Store implements idempotency.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) Store {
	return Store{db: database}
}

func (s Store) Find(ctx context.Context, id string, now time.Time) (*idempotency.Record, error) {
	result, found, err := db.Find[[]byte](ctx, s.db, "find a request's result",
		`SELECT result FROM idempotent_requests WHERE id = ? AND expires_at > ?`, id, db.UnixMillis(now))
	if !found {
		return nil, err
	}
	return &idempotency.Record{Result: result}, nil
}

func (s Store) Claim(ctx context.Context, id, lock string, now, expires time.Time) (claimed bool, err error) {
	err = s.db.Write(ctx, func(tx db.Tx) error {
		err := db.Exec(ctx, tx, "delete expired requests", `DELETE FROM idempotent_requests WHERE expires_at <= ?`, db.UnixMillis(now))
		if err != nil {
			return err
		}

		added, err := db.ExecCount(ctx, tx, "claim a request",
			`INSERT INTO idempotent_requests (id, held_lock, expires_at) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
			id, lock, db.UnixMillis(expires))
		claimed = added == 1
		return err
	})
	return claimed, err
}

func (s Store) Finish(ctx context.Context, id string, result []byte, expires time.Time) error {
	return db.Exec(ctx, s.db, "save a request's result",
		`UPDATE idempotent_requests SET held_lock = NULL, result = ?, expires_at = ? WHERE id = ?`, result, db.UnixMillis(expires), id)
}

func (s Store) Delete(ctx context.Context, id string) error {
	return db.Exec(ctx, s.db, "delete a request", `DELETE FROM idempotent_requests WHERE id = ?`, id)
}
