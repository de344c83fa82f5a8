package sandboxstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/db/purge"
	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

const selectFirstStart = `SELECT MIN(started_at) FROM sandbox_runs WHERE org_id = ?`

func (s *Store) Horizon(ctx context.Context, orgID string) (domain.Horizon, error) {
	return purge.Horizon(ctx, s.db, orgID, spend.Sandboxes)
}

// horizonOnce reads the horizon once for a snapshot, or for a transaction, which holds the lock that moving it takes.
type horizonOnce struct {
	lazy[domain.Horizon]
}

func (h *horizonOnce) read(ctx context.Context, q db.Querier, orgID string) (domain.Horizon, error) {
	return h.get(func() (domain.Horizon, error) { return purge.Horizon(ctx, q, orgID, spend.Sandboxes) })
}

func (tx *orgTx) Horizon(ctx context.Context) (domain.Horizon, error) {
	return tx.horizon.read(ctx, tx, tx.orgID)
}

func (tx *orgTx) HorizonsAtArrival(ctx context.Context, keys []sandbox.Key) (map[sandbox.Key]domain.Horizon, error) {
	rows, err := db.SelectIn[idRow](ctx, tx, "look up sandboxes with events in purged time", distinctIDs(keys),
		`SELECT sandbox_id, provider, purged_before FROM sandbox_ids WHERE org_id = ? AND sandbox_id IN`, tx.orgID)

	horizons := map[sandbox.Key]domain.Horizon{}
	for _, row := range rows {
		horizons[sandbox.Key{Provider: row.Provider, ID: row.SandboxID}] = domain.Horizon{Time: timeOrZero(row.PurgedBefore)}
	}
	return horizons, err
}

func (r *report) Horizon(ctx context.Context) (domain.Horizon, error) {
	return r.horizon.read(ctx, r, r.OrgID)
}

// requireRuns refuses to read single runs or their tags from some time on, if any of those may have been purged.
func (r *report) requireRuns(ctx context.Context, from time.Time, subject string) error {
	horizon, err := r.Horizon(ctx)
	if err != nil {
		return err
	}
	return horizon.Require(domain.Period{From: from.In(r.Period.From.Location())}, subject)
}

// requireRunsForTotals is requireRuns for the part of a total that the rollups cannot give.
func (r *report) requireRunsForTotals(ctx context.Context, from time.Time) error {
	if r.hasFacetFilterOnly() {
		return r.requireRuns(ctx, from, "Totals for less than a whole quarter hour")
	}
	return r.requireRuns(ctx, from, "Costs by tag or by sandbox")
}
