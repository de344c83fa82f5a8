package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/ci/settings"
)

type webhookStatusRow struct {
	LastEvent   string        `db:"last_event"`
	DeliveredAt db.UnixMillis `db:"delivered_at"`
	ReportedAt  db.UnixMillis `db:"reported_at"`
}

func (s settingsStore) WebhookSecret(ctx context.Context, orgID string) (string, error) {
	secret, _, err := db.Find[string](ctx, s.db, "get the webhook secret", `SELECT secret FROM ci_webhooks WHERE org_id = ?`, orgID)
	return secret, err
}

func (o orgTx) WebhookStatus(ctx context.Context) (settings.WebhookStatus, error) {
	row, found, err := db.Find[webhookStatusRow](ctx, o.tx, "get the webhook status",
		`SELECT last_event, delivered_at, reported_at FROM ci_webhooks WHERE org_id = ?`, o.orgID)
	return settings.WebhookStatus{
		HasSecret:   found,
		LastEvent:   row.LastEvent,
		DeliveredAt: row.DeliveredAt.Time(),
		ReportedAt:  row.ReportedAt.Time(),
	}, err
}

// SaveWebhookSecret clears the last delivery if the secret changes, because that delivery does not show that GitHub has the new one.
func (o orgTx) SaveWebhookSecret(ctx context.Context, secret string) error {
	return db.Exec(ctx, o.tx, "save the webhook secret", `
		INSERT INTO ci_webhooks (org_id, secret, last_event) VALUES (?, ?, '')
		ON CONFLICT (org_id) DO UPDATE SET secret = excluded.secret, last_event = '', delivered_at = NULL
		WHERE ci_webhooks.secret <> excluded.secret`, o.orgID, secret)
}

func (o orgTx) TouchWebhook(ctx context.Context, event string, at time.Time, reportedJob bool) error {
	var reportedAt time.Time
	if reportedJob {
		reportedAt = at
	}
	return db.Exec(ctx, o.tx, "update the webhook status",
		`UPDATE ci_webhooks SET last_event = ?, delivered_at = ?, reported_at = coalesce(?, reported_at) WHERE org_id = ?`,
		event, db.UnixMillis(at), db.UnixMillis(reportedAt), o.orgID)
}
