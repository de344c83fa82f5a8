package cistore

import (
	"context"
	"math"
	"time"

	"autopilot/db"
	"autopilot/db/queue"
	"autopilot/domain/ci/routing"
	"autopilot/domain/task"
)

type repricingRow struct {
	OrgID             string        `db:"org_id"`
	Label             string        `db:"label"`
	Since             db.UnixMillis `db:"since"`
	ReachedAt         db.UnixMillis `db:"reached_at"`
	ReachedRepository string        `db:"reached_repository"`
	ReachedRunID      string        `db:"reached_run_id"`
	ReachedID         string        `db:"reached_id"`
}

var repricingTable = db.NewTable[repricingRow]("ci_repricings", "org_id", "label")

// PlanRepricing starts a label's repricing from the beginning. If one is under way, the new one reaches at least as far back.
func (o orgTx) PlanRepricing(ctx context.Context, label string, since time.Time) error {
	unfinished, err := o.Repricing(ctx, label)
	if err != nil {
		return err
	}
	if unfinished != nil && !unfinished.Since.IsZero() && (since.IsZero() || unfinished.Since.Before(since)) {
		since = unfinished.Since
	}

	if err := o.SaveRepricing(ctx, routing.Repricing{Label: label, Since: since}); err != nil {
		return err
	}
	return queue.Enqueue(ctx, o.tx, task.Task{Kind: routing.RepriceTask, OrgID: o.orgID, Key: label})
}

func (o orgTx) Repricing(ctx context.Context, label string) (*routing.Repricing, error) {
	row, found, err := db.Find[repricingRow](ctx, o.tx, "get a CI repricing",
		`SELECT `+repricingTable.Columns()+` FROM ci_repricings WHERE org_id = ? AND label = ?`, o.orgID, label)
	if !found {
		return nil, err
	}

	run := routing.RunKey{Repository: row.ReachedRepository, ID: row.ReachedRunID}
	reached := routing.JobCursor{At: row.ReachedAt.Time(), Run: run, ID: row.ReachedID}
	return &routing.Repricing{Label: row.Label, Since: row.Since.Time(), Reached: reached}, nil
}

func (o orgTx) LabelsBeingRepriced(ctx context.Context, before time.Time) ([]string, error) {
	return db.Select[string](ctx, o.tx, "list CI repricings",
		`SELECT label FROM ci_repricings WHERE org_id = ? AND COALESCE(since, 0) < ? ORDER BY label`, o.orgID, db.UnixMillis(before))
}

func (o orgTx) SaveRepricing(ctx context.Context, r routing.Repricing) error {
	return repricingTable.Upsert(ctx, o.tx, repricingRow{
		OrgID:             o.orgID,
		Label:             r.Label,
		Since:             db.UnixMillis(r.Since),
		ReachedAt:         db.UnixMillis(r.Reached.At),
		ReachedRepository: r.Reached.Run.Repository,
		ReachedRunID:      r.Reached.Run.ID,
		ReachedID:         r.Reached.ID,
	})
}

func (o orgTx) DeleteRepricing(ctx context.Context, label string) error {
	return db.Exec(ctx, o.tx, "delete a CI repricing", `DELETE FROM ci_repricings WHERE org_id = ? AND label = ?`, o.orgID, label)
}

func (o orgTx) JobsToReprice(ctx context.Context, r routing.Repricing, limit int) ([]routing.Job, error) {
	horizon, err := o.Horizon(ctx)
	if err != nil {
		return nil, err
	}
	// The totals of purged time are final, even where a job of it is still stored.
	if horizon.Hides(r.Reached.At) {
		r.Reached = routing.JobCursor{At: horizon.Time}
	}

	reached := r.Reached.At.UnixMilli()
	since := int64(math.MaxInt64)
	if !r.Since.IsZero() {
		since = r.Since.UnixMilli()
	}

	next := func(index, condition string, from, to int64, limit int) ([]routing.Job, error) {
		return o.selectJobs(ctx, "list CI jobs to reprice", o.tx.IndexedBy(index)+`
			WHERE `+condition+` AND org_id = ? AND counted_at >= ? AND counted_at < ? AND (counted_at, repository, run_id, id) > (?, ?, ?, ?)
			ORDER BY counted_at, repository, run_id, id LIMIT ?`,
			o.orgID, from, to, reached, r.Reached.Run.Repository, r.Reached.Run.ID, r.Reached.ID, limit)
	}

	unpriced, err := next("ci_jobs_unpriced", "unpriced > 0", reached, since, limit)
	if err != nil {
		return nil, err
	}
	later, err := next("ci_jobs_by_time", "TRUE", max(reached, since), math.MaxInt64, limit-len(unpriced))
	return append(unpriced, later...), err
}
