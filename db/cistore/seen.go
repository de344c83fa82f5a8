package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

type seenLabelRow struct {
	OrgID     string        `db:"org_id"`
	Label     string        `db:"label"`
	StartedAt db.UnixMillis `db:"started_at"`
	PassedAt  int64         `db:"passed_at"` // Unix milliseconds, or 0 until a job succeeds
}

var seenLabelTable = db.NewTable[seenLabelRow]("ci_seen_labels")

func (row seenLabelRow) toSeenLabel() settings.SeenLabel {
	seen := settings.SeenLabel{Label: row.Label, StartedAt: row.StartedAt.Time()}
	if row.PassedAt != 0 {
		seen.PassedAt = time.UnixMilli(row.PassedAt).UTC()
	}
	return seen
}

func (o orgTx) seenLabels(ctx context.Context) ([]settings.SeenLabel, error) {
	rows, err := db.Select[seenLabelRow](ctx, o.tx, "list seen labels",
		`SELECT label, started_at, passed_at FROM ci_seen_labels WHERE org_id = ? ORDER BY label`, o.orgID)
	return domain.Map(rows, seenLabelRow.toSeenLabel), err
}

func (o orgTx) TouchLabels(ctx context.Context, labels []settings.SeenLabel) error {
	const keepLatest = `ON CONFLICT (org_id, label) DO UPDATE SET
		started_at = CASE WHEN excluded.started_at > ci_seen_labels.started_at THEN excluded.started_at ELSE ci_seen_labels.started_at END,
		passed_at = CASE WHEN excluded.passed_at > ci_seen_labels.passed_at THEN excluded.passed_at ELSE ci_seen_labels.passed_at END`

	// A label may come twice, and PostgreSQL cannot update a row twice in one statement.
	for _, seen := range labels {
		row := seenLabelRow{
			OrgID:     o.orgID,
			Label:     seen.Label,
			StartedAt: db.UnixMillis(seen.StartedAt),
			PassedAt:  max(seen.PassedAt.UnixMilli(), 0),
		}
		if _, err := seenLabelTable.InsertOr(ctx, o.tx, keepLatest, row); err != nil {
			return err
		}
	}
	return nil
}
