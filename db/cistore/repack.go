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
	for span := (db.Span{To: math.MinInt64}); ; {
		first, found, err := db.Find[int64](ctx, o.tx, "find the next CI job", `SELECT counted_at FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_by_time")+
			`WHERE org_id = ? AND counted_at >= ? ORDER BY counted_at LIMIT 1`, o.orgID, span.To)
		if err != nil || !found {
			return err
		}
		span.From = db.FloorTo(first, quarter.Milliseconds())
		span.To = span.From + time.Hour.Milliseconds()
		if err := o.repackSpan(ctx, index, span); err != nil {
			return err
		}
	}
}

// repackSpan replaces the charges of some whole quarter hours with those of their jobs.
func (o orgTx) repackSpan(ctx context.Context, index facetsIndex, span db.Span) error {
	err := db.Exec(ctx, o.tx, "delete CI charges", `DELETE FROM ci_charges WHERE org_id = ? AND start_at >= ? AND start_at < ?`, o.orgID, span.From, span.To)
	if err != nil {
		return err
	}
	jobs, err := o.selectJobs(ctx, "list CI jobs to pack",
		o.tx.IndexedBy("ci_jobs_by_time")+`WHERE org_id = ? AND counted_at >= ? AND counted_at < ?`, o.orgID, span.From, span.To)
	if err != nil {
		return err
	}
	return o.updateCharges(ctx, index, domain.Map(jobs, func(job routing.Job) routing.JobChange { return routing.JobChange{After: job} }))
}
