package sandboxstore

import (
	"context"

	"github.com/google/uuid"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

type warningRow struct {
	OrgID      string        `db:"org_id"`
	Rejected   bool          `db:"rejected"`
	ID         string        `db:"id"` // a version 7 UUID, which rises with time
	ReceivedAt db.UnixMillis `db:"received_at"`
	Provider   string        `db:"provider"`
	SandboxID  string        `db:"sandbox_id"`
	Message    string        `db:"message"`
}

var warningsTable = db.NewTable[warningRow]("sandbox_notices")

func (tx *orgTx) AddWarnings(ctx context.Context, warnings []sandbox.IngestWarning) error {
	byOutcome := map[bool][]warningRow{}
	for _, w := range warnings {
		byOutcome[w.Rejected] = append(byOutcome[w.Rejected], warningRow{
			OrgID:      tx.orgID,
			Rejected:   w.Rejected,
			ID:         uuid.Must(uuid.NewV7()).String(),
			ReceivedAt: db.UnixMillis(w.At),
			Provider:   w.Provider,
			SandboxID:  w.ID,
			Message:    w.Message,
		})
	}

	for rejected, rows := range byOutcome {
		latest := rows[max(0, len(rows)-sandbox.WarningsKept):]
		if err := warningsTable.Insert(ctx, tx.Tx, latest...); err != nil {
			return err
		}
		err := db.Exec(ctx, tx, "trim ingest warnings", `
			DELETE FROM sandbox_notices WHERE org_id = ? AND rejected = ? AND id <= (
				SELECT id FROM sandbox_notices WHERE org_id = ? AND rejected = ? ORDER BY id DESC LIMIT 1 OFFSET ?)`,
			tx.orgID, rejected, tx.orgID, rejected, sandbox.WarningsKept)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) IngestWarnings(ctx context.Context, orgID string) ([]sandbox.IngestWarning, error) {
	rows, err := db.Select[warningRow](ctx, s.db, "list ingest warnings",
		`SELECT `+warningsTable.Columns()+` FROM sandbox_notices WHERE org_id = ? ORDER BY id DESC`, orgID)
	return domain.Map(rows, func(row warningRow) sandbox.IngestWarning {
		return sandbox.IngestWarning{
			Key:      sandbox.Key{Provider: row.Provider, ID: row.SandboxID},
			At:       row.ReceivedAt.Time(),
			Rejected: row.Rejected,
			Message:  row.Message,
		}
	}), err
}
