package sandboxstore

import (
	"context"
	"strings"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

type unpricedRow struct {
	Provider string `db:"provider"`
	machineRow
	Runs         int64         `db:"runs"`
	FirstStarted db.UnixMillis `db:"first_started"`
	LastStarted  db.UnixMillis `db:"last_started"`
}

func (s *Store) UnpricedMachines(ctx context.Context, orgID string, limit int) ([]sandbox.UnpricedMachine, error) {
	horizon, err := s.Horizon(ctx, orgID)
	if err != nil {
		return nil, err
	}

	// A run that ended in purged time can no longer be given a price.
	machine := "provider, " + strings.Join(db.ColumnNames[machineRow](), ", ")
	rows, err := db.Select[unpricedRow](ctx, s.db, "list unpriced machines", `
		SELECT `+machine+`, COUNT(*) AS runs, MIN(started_at) AS first_started, MAX(started_at) AS last_started
		FROM sandbox_runs`+s.db.IndexedBy("sandbox_runs_in_doubt")+`
		WHERE org_id = ? AND `+inDoubt+` AND unpriced AND state <> 'voided' AND (ended_at >= ? OR state = 'running')
		GROUP BY `+machine+` ORDER BY runs DESC, `+machine+` LIMIT ?`, orgID, millisOrZero(horizon.Time), limit)

	return domain.Map(rows, func(row unpricedRow) sandbox.UnpricedMachine {
		return sandbox.UnpricedMachine{
			Provider:     row.Provider,
			Machine:      row.machine(),
			Runs:         row.Runs,
			FirstStarted: row.FirstStarted.Time(),
			LastStarted:  row.LastStarted.Time(),
		}
	}), err
}
