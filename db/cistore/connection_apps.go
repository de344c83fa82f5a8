package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/ci/connection"
)

type appRequestRow struct {
	OrgID     string            `db:"org_id"`
	StateHash string            `db:"state_hash"`
	UserID    string            `db:"user_id"`
	Access    connection.Access `db:"access"`
	Webhook   bool              `db:"webhook"`
	ExpiresAt db.UnixMillis     `db:"expires_at"`
}

var appRequestTable = db.NewTable[appRequestRow]("ci_github_app_requests", "org_id", "state_hash")

func (o orgTx) AppRequest(ctx context.Context, stateHash string) (connection.AppRequest, bool, error) {
	row, found, err := db.Find[appRequestRow](ctx, o.tx, "get a request for a GitHub App",
		`SELECT `+appRequestTable.Columns()+` FROM ci_github_app_requests WHERE org_id = ? AND state_hash = ?`, o.orgID, stateHash)
	return connection.AppRequest{
		StateHash: row.StateHash,
		UserID:    row.UserID,
		Access:    row.Access,
		Webhook:   row.Webhook,
		ExpiresAt: row.ExpiresAt.Time(),
	}, found, err
}

func (o orgTx) SaveAppRequest(ctx context.Context, request connection.AppRequest) error {
	return appRequestTable.Upsert(ctx, o.tx, appRequestRow{
		OrgID:     o.orgID,
		StateHash: request.StateHash,
		UserID:    request.UserID,
		Access:    request.Access,
		Webhook:   request.Webhook,
		ExpiresAt: db.UnixMillis(request.ExpiresAt),
	})
}

func (o orgTx) DeleteAppRequest(ctx context.Context, stateHash string) error {
	return db.Exec(ctx, o.tx, "delete a request for a GitHub App",
		`DELETE FROM ci_github_app_requests WHERE org_id = ? AND state_hash = ?`, o.orgID, stateHash)
}

func (o orgTx) DeleteExpiredAppRequests(ctx context.Context, now time.Time) error {
	return db.Exec(ctx, o.tx, "delete expired requests for GitHub Apps",
		`DELETE FROM ci_github_app_requests WHERE org_id = ? AND expires_at <= ?`, o.orgID, db.UnixMillis(now))
}

func (o orgTx) AppDeliveredAt(ctx context.Context, appID int64) (time.Time, error) {
	at, _, err := db.Find[db.UnixMillis](ctx, o.tx, "get a GitHub App's last delivery",
		`SELECT delivered_at FROM ci_github_app_deliveries WHERE org_id = ? AND app_id = ?`, o.orgID, appID)
	return at.Time(), err
}

func (o orgTx) SaveAppDelivery(ctx context.Context, appID int64, at time.Time) error {
	return db.Exec(ctx, o.tx, "note a GitHub App's delivery", `
		INSERT INTO ci_github_app_deliveries (org_id, app_id, delivered_at) VALUES (?, ?, ?)
		ON CONFLICT (org_id) DO UPDATE SET app_id = excluded.app_id, delivered_at = excluded.delivered_at`,
		o.orgID, appID, db.UnixMillis(at))
}
