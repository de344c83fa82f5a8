package db_test

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
)

const versionBeforeSaveIDs = 27

func TestAnUpgradeGathersStoredChangesIntoSaves(t *testing.T) {
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		ctx := t.Context()
		old, err := db.OpenAt(ctx, target, versionBeforeSaveIDs)
		require.NoError(t, err)
		orgID := dbtest.Owner(t, old).Org.ID
		for _, row := range [][]any{
			{"ci", 1, "acme/api", "enabled"},
			{"sandboxes", 1, "Routing", "enabled"}, // written in the middle of another save
			{"ci", 1, "acme/api", "max_cores"},
			{"ci", 1, "acme/api", "policy"},
			{"ci", 1, "acme/api", "policy"},
			{"ci", 1, "acme/api", "release"},
			{"ci", 2, "acme/api", "rescue"},
			{"sandboxes", 3, "Sandbox a on e2b", "voided"},
			{"budgets", 4, "Sandbox costs", "limit_usd"},
		} {
			require.NoError(t, db.Exec(ctx, old, "add a change", `
				INSERT INTO changes (id, org_id, area, changed_at, subject, field, changed_by, from_value, to_value)
				VALUES (?, ?, ?, ?, ?, ?, 'ann@example.com', 'null', 'true')`, append([]any{uuid.Must(uuid.NewV7()).String(), orgID}, row...)...))
		}
		require.NoError(t, old.Close())

		entries, err := auditstore.New(dbtest.Open(t, target)).Entries(ctx, orgID, auditlog.Filter{}, 10)
		require.NoError(t, err)
		require.Equal(t, []string{
			"budgets: limit_usd", "corrections: voided", "ci: rescue", "ci: policy, release", "sandboxes: enabled", "ci: enabled, max_cores, policy",
		}, domain.Map(entries, func(e auditlog.Entry) string {
			return string(e.Area) + ": " + domain.Join(domain.Map(e.Changes, func(c audit.Change) string { return c.Field }))
		}))
	})
}
