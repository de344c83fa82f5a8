package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/ci/rollout"
)

type rolloutStore struct{ store }

type rolloutOptionsRow struct {
	OrgID   string                   `db:"org_id"`
	Options db.JSON[rollout.Options] `db:"options"`
}

var rolloutOptionsTable = db.NewTable[rolloutOptionsRow]("ci_rollout_options", "org_id")

func (s rolloutStore) LastOptions(ctx context.Context, orgID string) (rollout.Options, bool, error) {
	row, found, err := db.Find[rolloutOptionsRow](ctx, s.db, "get the rollout options", `SELECT options FROM ci_rollout_options WHERE org_id = ?`, orgID)
	return row.Options.V, found, err
}

func (s rolloutStore) Update(ctx context.Context, orgID string, change func(rollout.Tx) error) error {
	return s.update(ctx, orgID, func(o orgTx) error { return change(o) })
}

func (o orgTx) SaveRolloutOptions(ctx context.Context, options rollout.Options) error {
	return rolloutOptionsTable.Upsert(ctx, o.tx, rolloutOptionsRow{OrgID: o.orgID, Options: db.AsJSON(options)})
}
