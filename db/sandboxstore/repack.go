package sandboxstore

import (
	"context"
	"log/slog"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

const runsPerRepack = 5000

// FinishUpgrade packs the tag sums and live runs of the organizations that a migration has listed. Call it before using a Store.
func FinishUpgrade(ctx context.Context, database *db.DB) error {
	orgIDs, err := db.Select[string](ctx, database, "list organizations to pack", `SELECT org_id FROM sandbox_unpacked_organizations`)
	if err != nil {
		return err
	}
	for _, orgID := range orgIDs {
		slog.InfoContext(ctx, "preparing sandbox reports; this takes about half a minute for each million sandboxes", "org", orgID)
		if err := database.WriteLocked(ctx, Lock(orgID), func(tx db.Tx) error { return repack(ctx, tx, orgID) }); err != nil {
			return err
		}
	}
	return nil
}

func repack(ctx context.Context, tx db.Tx, orgID string) error {
	listed, err := db.ExecCount(ctx, tx, "mark sandboxes as packed", `DELETE FROM sandbox_unpacked_organizations WHERE org_id = ?`, orgID)
	if err != nil || listed == 0 { // another server has done it
		return err
	}
	for _, table := range []string{"sandbox_segments", "sandbox_weekly_peaks"} {
		if err := db.Exec(ctx, tx, "empty "+table, `DELETE FROM `+table+` WHERE org_id = ?`, orgID); err != nil {
			return err
		}
	}

	for after := (sandbox.Cursor{}); ; {
		runs, err := newOrgTx(tx, orgID).RunsAfter(ctx, after, false, runsPerRepack)
		if err != nil || len(runs) == 0 {
			return err
		}
		sums := newRollups()
		for _, run := range runs {
			sums.add(run, 1)
		}
		if err := sums.savePacked(ctx, tx, orgID); err != nil {
			return err
		}
		after = runs[len(runs)-1].Cursor()
	}
}
