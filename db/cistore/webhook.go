package cistore

import (
	"context"
	"time"

	"autopilot/domain/ci"
)

func (s *Store) Secret(ctx context.Context, orgID string) (secret string, err error) {
	_, err = s.db.Find(ctx, &secret, `SELECT secret FROM ci_webhooks WHERE org_id = ?`, orgID)
	return secret, err
}

func (r reader) Webhook(ctx context.Context) (ci.Webhook, error) {
	found, err := collect(ctx, r.Conn, func(w *ci.Webhook) []any {
		w.HasSecret = true
		return []any{&w.LastEvent, (*moment)(&w.DeliveredAt), (*moment)(&w.ReportedAt)}
	}, `SELECT last_event, delivered_at, reported_at FROM ci_webhooks WHERE org_id = ?`, r.orgID)
	if len(found) == 0 {
		return ci.Webhook{}, err
	}
	return found[0], err
}

// SaveSecret forgets the last delivery, which says nothing of whether GitHub has the new secret.
func (l ledger) SaveSecret(ctx context.Context, secret string) error {
	return l.exec(ctx, `
		INSERT INTO ci_webhooks (org_id, secret, last_event) VALUES (?, ?, '')
		ON CONFLICT (org_id) DO UPDATE SET secret = excluded.secret, last_event = '', delivered_at = NULL
		WHERE ci_webhooks.secret <> excluded.secret`, secret)
}

func (l ledger) NoteDelivery(ctx context.Context, event string, at time.Time, toldOfJob bool) error {
	var reported time.Time
	if toldOfJob {
		reported = at
	}
	_, err := l.Exec(ctx, `UPDATE ci_webhooks SET last_event = ?, delivered_at = ?, reported_at = coalesce(?, reported_at) WHERE org_id = ?`,
		event, moment(at), moment(reported), l.orgID)
	return err
}
