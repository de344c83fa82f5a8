package monitorstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/db/accountstore"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/monitor"
	"autopilot/domain/spend"
)

type sourceRow struct {
	Kind         monitor.SourceKind `db:"kind"`
	ID           string             `db:"id"`
	Name         string             `db:"name"`
	Owner        string             `db:"owner"`
	Product      spend.Product      `db:"product"`
	AcceptedAt   db.UnixMillis      `db:"accepted_at"`
	RefusedAt    db.UnixMillis      `db:"refused_at"`
	RefusedCause string             `db:"refused_cause"`
	Polled       bool               `db:"polled"`
	LastHour     db.UnixMillis      `db:"last_hour"`
	LastRefusal  db.UnixMillis      `db:"last_refusal"`
}

func (row sourceRow) source() monitor.Source {
	return monitor.Source{
		Kind:         row.Kind,
		ID:           row.ID,
		Name:         row.Name,
		Owner:        row.Owner,
		Product:      row.Product,
		AcceptedAt:   row.AcceptedAt.Time(),
		RefusedAt:    row.RefusedAt.Time(),
		RefusedCause: row.RefusedCause,
		Polled:       row.Polled,
		LastHour:     row.LastHour.Time(),
		LastRefusal:  row.LastRefusal.Time(),
	}
}

// Sources is one statement over several areas' tables, because it runs for every organization several times a minute.
func (s *Store) Sources(ctx context.Context, orgID string) ([]monitor.Source, error) {
	const latest = `SELECT MAX(starts_at) FROM source_activity a WHERE a.org_id = ? AND a.source = s.kind || ':' || s.id AND a.refused = `
	rows, err := db.Select[sourceRow](ctx, s.db, "list the sources of reports", `
		SELECT s.*, (`+latest+`FALSE) AS last_hour, (`+latest+`TRUE) AS last_refusal,
			s.kind = 'github_webhook' AND EXISTS (SELECT 1 FROM ci_github_connections WHERE org_id = ?) AS polled
		FROM (
			SELECT 'key' AS kind, k.id, k.name, COALESCE(u.email, '') AS owner,
				CASE WHEN k.scopes NOT LIKE '%ci:route%' THEN 'sandboxes' WHEN k.scopes NOT LIKE '%sandbox:route%' THEN 'ci' ELSE 'all' END AS product,
				k.last_used_at AS accepted_at, CAST(NULL AS BIGINT) AS refused_at, '' AS refused_cause
			FROM api_keys k LEFT JOIN users u ON u.id = k.user_id WHERE k.org_id = ? AND k.scopes LIKE '%:route%'
			UNION ALL
			SELECT 'feed', provider, '', '', 'sandboxes', delivered_at, rejected_at, rejected_cause FROM sandbox_feeds WHERE org_id = ?
			UNION ALL
			SELECT 'github_webhook', '', '', '', 'ci', delivered_at, rejected_at, rejected_cause FROM ci_webhooks WHERE org_id = ?
			UNION ALL
			SELECT 'clients', '', '', '', 'sandboxes', (SELECT MAX(started_at) FROM sandbox_runs WHERE org_id = ?), received_at, message
			FROM (SELECT received_at, message FROM sandbox_notices WHERE org_id = ? AND rejected = TRUE ORDER BY id DESC LIMIT 1) AS rejection
		) AS s ORDER BY s.kind, s.id`, orgID, orgID, orgID, orgID, orgID, orgID, orgID, orgID)
	return domain.Map(rows, sourceRow.source), err
}

type activityRow struct {
	OrgID    string        `db:"org_id"`
	Source   string        `db:"source"`
	Refused  bool          `db:"refused"`
	StartsAt db.UnixMillis `db:"starts_at"`
}

var activityTable = db.NewTable[activityRow]("source_activity")

func (s *Store) AddActivity(ctx context.Context, orgID string, activity []monitor.Activity) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		_, err := activityTable.InsertNew(ctx, tx, domain.Map(activity, func(a monitor.Activity) activityRow {
			return activityRow{OrgID: orgID, Source: a.Source, Refused: a.Refused, StartsAt: db.UnixMillis(a.At)}
		})...)
		return err
	})
}

func (s *Store) Activity(ctx context.Context, orgID, source string, refused bool, limit int) ([]time.Time, error) {
	times, err := db.Select[db.UnixMillis](ctx, s.db, "list a source's activity", `
		SELECT starts_at FROM source_activity WHERE org_id = ? AND source = ? AND refused = ? ORDER BY starts_at DESC LIMIT ?`,
		orgID, source, refused, limit)
	return domain.Map(times, db.UnixMillis.Time), err
}

func (s *Store) Keys(ctx context.Context, orgID string) ([]account.Key, error) {
	return accountstore.New(s.db).Keys(ctx, orgID)
}
