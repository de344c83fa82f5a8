package sandboxstore

import (
	"context"
	"strings"
	"time"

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
	ShortestMS   int64         `db:"shortest_ms"`
	LeastCPUMS   int64         `db:"least_cpu_ms"` // -1 if a run has no CPU time
}

func (s *Store) UnpricedMachines(ctx context.Context, orgID string, limit int) ([]sandbox.UnpricedMachine, error) {
	horizon, err := s.Horizon(ctx, orgID)
	if err != nil {
		return nil, err
	}

	// A run that ended in purged time can no longer be given a price.
	machine := "provider, " + strings.Join(db.ColumnNames[machineRow](), ", ")
	rows, err := db.Select[unpricedRow](ctx, s.db, "list unpriced machines", `
		SELECT `+machine+`, COUNT(*) AS runs, MIN(started_at) AS first_started, MAX(started_at) AS last_started,
			MIN(ended_at - started_at) AS shortest_ms, MIN(COALESCE(active_cpu_ms, -1)) AS least_cpu_ms
		FROM sandbox_runs`+s.db.IndexedBy("sandbox_runs_in_doubt")+`
		WHERE org_id = ? AND `+inDoubt+` AND unpriced AND state <> 'voided' AND (ended_at >= ? OR state = 'running')
		GROUP BY `+machine+` ORDER BY runs DESC, `+machine+` LIMIT ?`, orgID, millisOrZero(horizon.Time), limit)

	return domain.Map(rows, func(row unpricedRow) sandbox.UnpricedMachine {
		m := sandbox.UnpricedMachine{
			Provider:     row.Provider,
			Machine:      row.machine(),
			Runs:         row.Runs,
			FirstStarted: row.FirstStarted.Time(),
			LastStarted:  row.LastStarted.Time(),
			ShortestRun:  time.Duration(row.ShortestMS) * time.Millisecond,
		}
		if row.LeastCPUMS >= 0 {
			m.LeastActiveCPU = new(time.Duration(row.LeastCPUMS) * time.Millisecond)
		}
		return m
	}), err
}
