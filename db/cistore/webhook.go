package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

type webhookStatusRow struct {
	Secret      string        `db:"secret"`
	LastEvent   string        `db:"last_event"`
	DeliveredAt db.UnixMillis `db:"delivered_at"`
	ReportedAt  db.UnixMillis `db:"reported_at"`

	RejectedAt    db.UnixMillis           `db:"rejected_at"`
	RejectedCause settings.RejectionCause `db:"rejected_cause"`
}

type webhookRow struct {
	Secret     string        `db:"secret"`
	RejectedAt db.UnixMillis `db:"rejected_at"`
}

func (s settingsStore) Webhook(ctx context.Context, orgID string) (settings.Webhook, bool, error) {
	row, found, err := db.Find[webhookRow](ctx, s.db, "get the webhook", `SELECT secret, rejected_at FROM ci_webhooks WHERE org_id = ?`, orgID)
	if !found {
		return settings.Webhook{OrgID: orgID}, false, err
	}
	secret, err := db.WebhookSecret.Open(s.db, row.Secret, orgID)
	return settings.Webhook{OrgID: orgID, Secret: secret, RejectedAt: row.RejectedAt.Time()}, err == nil, err
}

func (s settingsStore) MarkRejected(ctx context.Context, webhook settings.Webhook, at time.Time, cause settings.RejectionCause) error {
	stored, current, err := db.WebhookSecret.StoredAs(ctx, s.db, webhook.Secret, webhook.OrgID)
	if !current {
		return err
	}
	return db.Exec(ctx, s.db, "note a rejected delivery", `
		UPDATE ci_webhooks SET rejected_at = ?, rejected_cause = ?
		WHERE org_id = ? AND secret = ? AND rejected_at IS NOT DISTINCT FROM ?`,
		db.UnixMillis(at), cause, webhook.OrgID, stored, db.UnixMillis(webhook.RejectedAt))
}

func (o orgTx) WebhookStatus(ctx context.Context) (settings.WebhookStatus, error) {
	row, found, err := db.Find[webhookStatusRow](ctx, o.tx, "get the webhook status",
		`SELECT secret, last_event, delivered_at, reported_at, rejected_at, rejected_cause FROM ci_webhooks WHERE org_id = ?`, o.orgID)
	if !found {
		return settings.WebhookStatus{}, err
	}
	secret, err := db.WebhookSecret.Open(o.tx, row.Secret, o.orgID)
	if err != nil {
		return settings.WebhookStatus{}, err
	}
	return settings.WebhookStatus{
		HasSecret:     true,
		SecretVersion: domain.Version(secret),
		LastEvent:     row.LastEvent,
		DeliveredAt:   row.DeliveredAt.Time(),
		ReportedAt:    row.ReportedAt.Time(),
		RejectedAt:    row.RejectedAt.Time(),
		RejectedCause: row.RejectedCause,
	}, nil
}

// SaveWebhookSecret clears the last delivery and rejection if the secret changes, because neither shows whether GitHub has the new one.
func (o orgTx) SaveWebhookSecret(ctx context.Context, secret string) error {
	if _, unchanged, err := db.WebhookSecret.StoredAs(ctx, o.tx, secret, o.orgID); unchanged || err != nil {
		return err
	}
	sealed, err := db.WebhookSecret.Seal(ctx, o.tx, secret, o.orgID)
	if err != nil {
		return err
	}
	return db.Exec(ctx, o.tx, "save the webhook secret", `
		INSERT INTO ci_webhooks (org_id, secret, last_event) VALUES (?, ?, '')
		ON CONFLICT (org_id) DO UPDATE
		SET secret = excluded.secret, last_event = '', delivered_at = NULL, rejected_at = NULL, rejected_cause = ''`, o.orgID, sealed)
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

func (o orgTx) HasJobsButNoWebhook(ctx context.Context) (bool, error) {
	// Only a job that GitHub reported has a label.
	return db.Get[bool](ctx, o.tx, "check for CI jobs without a webhook", `
		SELECT NOT EXISTS (SELECT 1 FROM ci_webhooks WHERE org_id = ?) AND EXISTS (SELECT 1 FROM ci_facets WHERE org_id = ? AND label <> '')`,
		o.orgID, o.orgID)
}
