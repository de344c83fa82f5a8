package cistore

import (
	"context"
	"log/slog"
	"math"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
)

// FinishUpgrade packs the charges of the organizations that a migration has listed. Call it before using any store.
func FinishUpgrade(ctx context.Context, database *db.DB) error {
	orgIDs, err := db.Select[string](ctx, database, "list organizations to pack", `SELECT org_id FROM ci_unpacked_organizations`)
	if err != nil {
		return err
	}
	for _, orgID := range orgIDs {
		slog.InfoContext(ctx, "preparing CI reports; this takes about half a minute for each million jobs", "org", orgID)
		if err := (store{db: database}).update(ctx, orgID, func(o orgTx) error { return o.repack(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

func (o orgTx) repack(ctx context.Context) error {
	listed, err := db.ExecCount(ctx, o.tx, "mark CI charges as packed", `DELETE FROM ci_unpacked_organizations WHERE org_id = ?`, o.orgID)
	if err != nil || listed == 0 { // another server has done it
		return err
	}
	if err := db.Exec(ctx, o.tx, "delete CI charges", `DELETE FROM ci_charges WHERE org_id = ?`, o.orgID); err != nil {
		return err
	}

	index := o.newFacetsIndex()
	from := o.tx.IndexedBy("ci_jobs_by_time") + `WHERE org_id = ? AND counted_at >= ? `
	for next := int64(math.MinInt64); ; {
		first, found, err := db.Find[int64](ctx, o.tx, "find the next CI job", `SELECT counted_at FROM ci_jobs`+from+`ORDER BY counted_at LIMIT 1`, o.orgID, next)
		if err != nil || !found {
			return err
		}
		next = first + time.Hour.Milliseconds()
		jobs, err := o.selectJobs(ctx, "list CI jobs to pack", from+`AND counted_at < ?`, o.orgID, first, next)
		if err != nil {
			return err
		}
		if err := o.updateCharges(ctx, index, domain.Map(jobs, func(job routing.Job) routing.JobChange { return routing.JobChange{After: job} })); err != nil {
			return err
		}
	}
}
