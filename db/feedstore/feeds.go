// Package feedstore keeps providers' feeds, and what became of the deliveries from them and from clients.
package feedstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain/audit"
	"autopilot/domain/feed"
)

type feedRow struct {
	OrgID         string        `db:"org_id"`
	Provider      feed.Provider `db:"provider"`
	Secret        string        `db:"secret"`
	DeliveredAt   db.UnixMillis `db:"delivered_at"`
	RejectedAt    db.UnixMillis `db:"rejected_at"`
	RejectedCause string        `db:"rejected_cause"`
}

var feedsTable = db.NewTable[feedRow]("sandbox_feeds", "org_id", "provider")

// Store is a feed.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

func (s *Store) Feed(ctx context.Context, key feed.Key) (feed.Feed, bool, error) {
	return findFeed(ctx, s.db, key)
}

func findFeed(ctx context.Context, q db.Querier, key feed.Key) (feed.Feed, bool, error) {
	row, found, err := db.Find[feedRow](ctx, q, "get a feed",
		`SELECT `+feedsTable.Columns()+` FROM sandbox_feeds WHERE org_id = ? AND provider = ?`, key.OrgID, key.Provider)
	if !found {
		return feed.Feed{Key: key}, false, err
	}
	secret, err := db.FeedSecret.Open(q, row.Secret, key.OrgID, string(key.Provider))
	return feed.Feed{
		Key:           key,
		Secret:        secret,
		DeliveredAt:   row.DeliveredAt.Time(),
		RejectedAt:    row.RejectedAt.Time(),
		RejectedCause: row.RejectedCause,
	}, err == nil, err
}

func (s *Store) MarkDelivered(ctx context.Context, f feed.Feed, at time.Time) error {
	stored, current, err := db.FeedSecret.StoredAs(ctx, s.db, f.Secret, f.OrgID, string(f.Provider))
	if !current {
		return err
	}
	return db.Exec(ctx, s.db, "note a feed's delivery", `
		UPDATE sandbox_feeds SET delivered_at = ?
		WHERE org_id = ? AND provider = ? AND secret = ? AND delivered_at IS NOT DISTINCT FROM ?`,
		db.UnixMillis(at), f.OrgID, f.Provider, stored, db.UnixMillis(f.DeliveredAt))
}

func (s *Store) MarkRejected(ctx context.Context, f feed.Feed, at time.Time, cause string) error {
	stored, current, err := db.FeedSecret.StoredAs(ctx, s.db, f.Secret, f.OrgID, string(f.Provider))
	if !current {
		return err
	}
	return db.Exec(ctx, s.db, "note a rejected delivery", `
		UPDATE sandbox_feeds SET rejected_at = ?, rejected_cause = ?
		WHERE org_id = ? AND provider = ? AND secret = ? AND rejected_at IS NOT DISTINCT FROM ?`,
		db.UnixMillis(at), cause, f.OrgID, f.Provider, stored, db.UnixMillis(f.RejectedAt))
}

// feedTx is a feed.Tx.
type feedTx struct {
	db.Tx
	key feed.Key
}

func (s *Store) Update(ctx context.Context, key feed.Key, change func(feed.Tx) error) error {
	return s.db.WriteLocked(ctx, "feed "+key.OrgID+" "+string(key.Provider), func(tx db.Tx) error {
		return change(feedTx{Tx: tx, key: key})
	})
}

func (tx feedTx) Secret(ctx context.Context) (string, error) {
	stored, _, err := findFeed(ctx, tx, tx.key)
	return stored.Secret, err
}

func (tx feedTx) SaveSecret(ctx context.Context, secret string) error {
	sealed, err := db.FeedSecret.Seal(ctx, tx.Tx, secret, tx.key.OrgID, string(tx.key.Provider))
	if err != nil {
		return err
	}
	return feedsTable.Upsert(ctx, tx.Tx, feedRow{OrgID: tx.key.OrgID, Provider: tx.key.Provider, Secret: sealed})
}

// ForgetFeed turns a feed off without reading its secret.
func ForgetFeed(ctx context.Context, tx db.Tx, key feed.Key) error {
	return feedTx{Tx: tx, key: key}.Delete(ctx)
}

func (tx feedTx) Delete(ctx context.Context) error {
	if err := tx.trimUnreadable(ctx, 0); err != nil {
		return err
	}
	return db.Exec(ctx, tx, "delete a feed", `DELETE FROM sandbox_feeds WHERE org_id = ? AND provider = ?`, tx.key.OrgID, tx.key.Provider)
}

func (tx feedTx) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, tx.Tx, changes)
}
