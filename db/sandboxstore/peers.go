package sandboxstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

// LatestRunsLike returns, without tags, the runs that started last in a period. For a machine with a reported size they are
// finished runs of that size. No index finds the others, so for those they are runs of any kind.
func (s *Store) LatestRunsLike(ctx context.Context, orgID string, machine sandbox.Machine, period domain.Period, limit int) ([]sandbox.Run, error) {
	within := db.SpanOf(period)
	query := sql("SELECT " + runColumns + " FROM sandbox_runs r")
	if machine.Unsized || !machine.Size.Valid() {
		query = query.then("WHERE org_id = ?", orgID)
	} else {
		query = query.then(s.db.IndexedBy("sandbox_runs_samples")).
			then("WHERE run_sample AND org_id = ? AND vcpus = ? AND memory_mib = ?", orgID, machine.Size.VCPUs, machine.Size.MemoryMiB)
	}
	query = query.then("AND started_at >= ? AND started_at < ? ORDER BY started_at DESC LIMIT ?", within.From, within.To, limit)

	rows, err := db.Select[storedRun](ctx, s.db, "list the latest runs of a size", query.text, query.args...)
	return domain.Map(rows, func(row storedRun) sandbox.Run { return row.untagged() }), err
}
