package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
)

type historyRow struct {
	OrgID        string                   `db:"org_id"`
	Repository   string                   `db:"repository"`
	JobKey       string                   `db:"job_key"`
	Workflow     string                   `db:"workflow"`
	History      db.JSON[routing.History] `db:"history"`
	FailingUntil db.UnixMillis            `db:"troubled_until"`
}

var historyTable = db.NewTable[historyRow]("ci_histories", "org_id", "repository", "job_key", "workflow")

func (row historyRow) toHistory() routing.History {
	return row.History.V
}

func (o orgTx) Histories(ctx context.Context, repository string, jobs []string) ([]routing.History, error) {
	rows, err := db.SelectIn[historyRow](ctx, o.tx, "list CI job histories", jobs,
		`SELECT history FROM ci_histories WHERE org_id = ? AND repository = ? AND job_key IN`, o.orgID, repository)
	return domain.Map(rows, historyRow.toHistory), err
}

func (o orgTx) FailingHistories(ctx context.Context, now time.Time) ([]routing.History, error) {
	rows, err := db.Select[historyRow](ctx, o.tx, "list the histories of failing CI jobs", `
		SELECT history FROM ci_histories`+o.tx.IndexedBy("ci_histories_troubled")+`
		WHERE org_id = ? AND troubled_until > ? ORDER BY repository, workflow, job_key`, o.orgID, db.UnixMillis(now))
	return domain.Map(rows, historyRow.toHistory), err
}

func (o orgTx) SaveHistories(ctx context.Context, histories []*routing.History) error {
	var rows []historyRow
	for _, h := range histories {
		if h.IsEmpty() {
			if err := o.deleteHistory(ctx, h); err != nil {
				return err
			}
			continue
		}
		rows = append(rows, historyRow{
			OrgID:        o.orgID,
			Repository:   h.Repository,
			JobKey:       h.Job,
			Workflow:     h.Workflow.Key(),
			History:      db.AsJSON(*h),
			FailingUntil: db.UnixMillis(h.FailingUntil()),
		})
	}
	return historyTable.Upsert(ctx, o.tx, rows...)
}

func (o orgTx) deleteHistory(ctx context.Context, h *routing.History) error {
	return db.Exec(ctx, o.tx, "delete a CI job history",
		`DELETE FROM ci_histories WHERE org_id = ? AND repository = ? AND job_key = ? AND workflow = ?`,
		o.orgID, h.Repository, h.Job, h.Workflow.Key())
}
