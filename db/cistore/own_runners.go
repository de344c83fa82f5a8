package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

type ownRunnerRow struct {
	OrgID  string                     `db:"org_id"`
	Label  string                     `db:"label"`
	Runner db.JSON[runners.OwnRunner] `db:"runner"`
}

var ownRunnerTable = db.NewTable[ownRunnerRow]("ci_own_runners")

func (o orgTx) OwnRunners(ctx context.Context) ([]runners.OwnRunner, error) {
	rows, err := db.Select[ownRunnerRow](ctx, o.tx, "list own runners",
		`SELECT runner FROM ci_own_runners WHERE org_id = ? ORDER BY label`, o.orgID)
	return domain.Map(rows, func(row ownRunnerRow) runners.OwnRunner { return row.Runner.V }), err
}

func (o orgTx) Overrides(ctx context.Context) (runners.Overrides, error) {
	own, err := o.OwnRunners(ctx)
	if err != nil {
		return runners.Overrides{}, err
	}

	providers, err := o.providers(ctx)
	return settings.CatalogOverrides(own, providers), err
}

func (o orgTx) LabelsOfUnpricedJobs(ctx context.Context, latestJobs int) ([]string, error) {
	return db.Select[string](ctx, o.tx, "list the labels of unpriced jobs", `
		SELECT label FROM (
			SELECT label, counted_at FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_unpriced")+`
			WHERE unpriced > 0 AND org_id = ? ORDER BY counted_at DESC LIMIT ?
		) AS latest WHERE label <> '' GROUP BY label ORDER BY max(counted_at) DESC, label`, o.orgID, latestJobs)
}

func (o orgTx) SaveOwnRunners(ctx context.Context, own []runners.OwnRunner) error {
	if err := db.Exec(ctx, o.tx, "delete own runners", `DELETE FROM ci_own_runners WHERE org_id = ?`, o.orgID); err != nil {
		return err
	}

	rows := domain.Map(own, func(runner runners.OwnRunner) ownRunnerRow {
		return ownRunnerRow{OrgID: o.orgID, Label: runner.Label, Runner: db.AsJSON(runner)}
	})
	return ownRunnerTable.Insert(ctx, o.tx, rows...)
}

func (o orgTx) RemoveLabelSettings(ctx context.Context, label string) error {
	spellings, err := db.Select[string](ctx, o.tx, "list the labels that have settings",
		`SELECT DISTINCT label FROM ci_labels WHERE org_id = ?`, o.orgID)
	if err != nil {
		return err
	}

	// Case is compared here, because SQLite's lower() knows only ASCII.
	for _, spelling := range spellings {
		if domain.Normalize(spelling) != domain.Normalize(label) {
			continue
		}
		err := db.Exec(ctx, o.tx, "delete a label's settings", `DELETE FROM ci_labels WHERE org_id = ? AND label = ?`, o.orgID, spelling)
		if err != nil {
			return err
		}
	}
	return nil
}
